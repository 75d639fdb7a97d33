package dev.millrace.group;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.coordinator.Alarms.Alarm;
import dev.millrace.coordinator.Machine;
import dev.millrace.coordinator.Quota;
import dev.millrace.coordinator.Reply;
import dev.millrace.group.api.ClassicRequest.Heartbeat;
import dev.millrace.group.api.ClassicRequest.Join;
import dev.millrace.group.api.ClassicRequest.JoinAnswer;
import dev.millrace.group.api.ClassicRequest.Sync;
import dev.millrace.group.api.ClassicRequest.Synced;
import dev.millrace.group.api.CommittedOffset;
import dev.millrace.group.api.ConnectionId;
import dev.millrace.group.api.ConsumerHeartbeat;
import dev.millrace.group.api.ConsumerHeartbeat.Orders;
import dev.millrace.group.api.GroupDescription;
import dev.millrace.group.api.GroupRequest;
import dev.millrace.group.api.GroupRequest.Commit;
import dev.millrace.group.api.GroupRequest.Delete;
import dev.millrace.group.api.GroupRequest.DeleteOffsets;
import dev.millrace.group.api.GroupRequest.Describe;
import dev.millrace.group.api.GroupRequest.FetchOffsets;
import dev.millrace.group.api.GroupRequest.Leave;
import dev.millrace.group.api.GroupRequest.Rejection;
import dev.millrace.group.api.GroupSummary;
import dev.millrace.group.api.TransactionalOffsets.FetchStable;
import dev.millrace.group.api.TransactionalOffsets.Settle;
import dev.millrace.group.api.TransactionalOffsets.Stable;
import dev.millrace.group.api.TransactionalOffsets.Stage;
import dev.millrace.group.api.WebRequest.Enter;
import dev.millrace.group.api.WebRequest.News;
import dev.millrace.group.api.WebRequest.Poll;
import dev.millrace.group.api.WebRequest.Progress;
import dev.millrace.group.assigned.AssignedGroup;
import dev.millrace.group.assigned.HeartbeatCheck;
import dev.millrace.group.classic.ClassicGroup;
import dev.millrace.group.core.Roster;
import dev.millrace.group.core.World;
import dev.millrace.group.store.Entry;
import dev.millrace.group.store.Key;
import dev.millrace.group.store.Value;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The groups of one partition of the coordinator's log. A call that throws a {@link Refusal} has
 * stored nothing.
 */
final class Coordinator implements Machine<Entry> {
  private static final long MAX_SWEEP_PERIOD_MS = 60_000;
  private static final int GROUPS_PER_SWEEP_STEP = 200;

  private final World world;
  private final Outbox outbox;
  private final Quota quota;
  private final TreeMap<String, Group> groups = new TreeMap<>();
  private final LastMarkers markers;
  private final Alarm sweep;
  private String sweepFrom = "";

  Coordinator(World world, Outbox outbox, Quota quota) {
    this.world = world;
    this.outbox = outbox;
    this.quota = quota;
    markers = new LastMarkers(outbox, quota);
    sweep = world.alarms().create(this::sweepSome);
  }

  @Override
  public void load(Entry entry) {
    if (entry.key() instanceof Key.Marker marker) {
      markers.apply(entry.groupId(), marker, (Value.Marker) entry.value());
      return;
    }
    Group group = groups.computeIfAbsent(entry.groupId(), this::newGroup);
    group.apply(entry.key(), entry.value());
    dropIfVoid(group);
  }

  @Override
  public void start() {
    rosters(Roster.class).forEach(Roster::resume);
    sweep.setIn(sweepPeriodMs());
  }

  @Override
  public void tick() {
    world.alarms().ringDue();
  }

  @Override
  public long nextDueMs() {
    return world.alarms().nextDueMs();
  }

  void disconnected(ConnectionId connection, boolean byClient) {
    world.sessions().closed(connection, byClient);
  }

  @Override
  public void topicsChanged() {
    rosters(AssignedGroup.class).forEach(AssignedGroup::topicsChanged);
  }

  void matched(String groupId, String pattern, Set<UUID> topics) {
    if (rosterOf(groupId) instanceof AssignedGroup assigned) {
      assigned.matched(pattern, topics);
    }
  }

  void join(Join request, Reply<JoinAnswer> reply) {
    requireName(request.groupId());
    run(
        orNew(request.groupId()),
        group -> group.joinClassic(classic -> classic.join(request, reply)));
  }

  void sync(Sync request, Reply<Synced> reply) {
    requireName(request.groupId());
    roster(request, ClassicGroup.class, request.claim().memberId()).sync(request, reply);
  }

  void heartbeat(Heartbeat request) {
    requireName(request.groupId());
    roster(request, ClassicGroup.class, request.claim().memberId()).heartbeat(request.claim());
  }

  Orders consumerHeartbeat(ConsumerHeartbeat request) {
    HeartbeatCheck.check(request);
    if (request.claim().epoch() == ConsumerHeartbeat.JOINING) {
      return call(
          orNew(request.groupId()), group -> group.joinAssigned(it -> it.heartbeat(request)));
    }
    // Not "group not found", which ends a consumer whose group expired while it was cut off.
    AssignedGroup assigned = roster(request, AssignedGroup.class, request.claim().memberId());
    return call(existing(request.groupId()), group -> assigned.heartbeat(request));
  }

  String enter(Enter request) {
    requireName(request.groupId());
    return call(orNew(request.groupId()), group -> group.joinAssigned(it -> it.enter(request)));
  }

  void poll(Poll request, Reply<News> reply) {
    roster(request, AssignedGroup.class, request.memberId()).poll(request, reply);
  }

  void progress(Progress request) {
    AssignedGroup assigned = roster(request, AssignedGroup.class, request.memberId());
    List<CommittedOffset> offsets = assigned.checkProgress(request);
    if (!existing(request.groupId()).offsets().commit(offsets, Commit.USUAL_RETENTION).isEmpty()) {
      throw new Refusal(ErrorCode.UNKNOWN_TOPIC_ID, "The topic has been deleted");
    }
    assigned.stored(request);
  }

  void leave(Leave request) {
    requireName(request.groupId());
    Roster roster = roster(request, Roster.class, request.memberId());
    run(
        existing(request.groupId()),
        group -> roster.leave(request.memberId(), request.instanceId()));
  }

  List<Rejection> commit(Commit request) {
    return call(orNew(request.groupId()), group -> group.commit(request));
  }

  List<CommittedOffset> fetchOffsets(FetchOffsets request) {
    Roster roster = rosterOf(request.groupId());
    if (roster != null) {
      roster.checkFetch(request.claim());
    }
    Group group = groups.get(request.groupId());
    return group == null ? List.of() : group.offsets().fetch(request.partitions());
  }

  List<Rejection> stage(Stage request) {
    if (markers.hasReached(request.groupId(), request.producerId(), request.voucher())) {
      throw new Refusal(ErrorCode.INVALID_TXN_STATE, "The transaction has ended meanwhile");
    }
    return call(orNew(request.groupId()), group -> group.stage(request));
  }

  void settle(Settle marker) {
    if (markers.hasReached(marker.groupId(), marker.producerId(), marker.decision())) {
      return;
    }
    markers.note(marker.groupId(), marker.producerId(), marker.decision(), world.clock().wallMs());
    Group group = groups.get(marker.groupId());
    if (group != null) {
      run(
          group,
          it -> it.offsets().settle(marker.producerId(), marker.commits(), marker.decision()));
    }
  }

  Stable fetchStable(FetchStable request) {
    List<CommittedOffset> offsets =
        fetchOffsets(new FetchOffsets(request.groupId(), request.claim(), request.partitions()));
    Group group = groups.get(request.groupId());
    return new Stable(offsets, group == null ? Set.of() : group.offsets().pending().partitions());
  }

  List<Rejection> deleteOffsets(DeleteOffsets request) {
    requireName(request.groupId());
    return call(existing(request.groupId()), group -> group.deleteOffsets(request.partitions()));
  }

  void delete(Delete request) {
    run(existing(request.groupId()), Group::delete);
  }

  GroupDescription describe(Describe request) {
    return existing(request.groupId()).describe();
  }

  List<GroupSummary> list() {
    return groups.values().stream().map(Group::summary).toList();
  }

  private <R> R call(Group group, Function<Group, R> action) {
    try {
      R result = action.apply(group);
      group.noteVacancy();
      return result;
    } finally {
      dropIfVoid(group);
    }
  }

  private void run(Group group, Consumer<Group> action) {
    try {
      action.accept(group);
      group.noteVacancy();
    } finally {
      dropIfVoid(group);
    }
  }

  private void sweepSome() {
    markers.expire(world.clock().wallMs());
    List<Group> some =
        groups.tailMap(sweepFrom, true).values().stream().limit(GROUPS_PER_SWEEP_STEP).toList();
    some.forEach(group -> run(group, Group::expire));
    String next = some.isEmpty() ? null : groups.higherKey(some.get(some.size() - 1).groupId());
    sweepFrom = requireNonNullElse(next, "");
    sweep.setIn(next == null ? sweepPeriodMs() : 1);
  }

  private long sweepPeriodMs() {
    return Math.min(MAX_SWEEP_PERIOD_MS, world.rules().offsetsRetentionMs() / 10);
  }

  private Group existing(String groupId) {
    Group group = groups.get(groupId);
    if (group == null) {
      throw Group.notFound(groupId);
    }
    return group;
  }

  private Group orNew(String groupId) {
    GroupRequest.checkIdLength(groupId);
    return groups.computeIfAbsent(groupId, this::newGroup);
  }

  private Group newGroup(String groupId) {
    return new Group(groupId, world, outbox, quota);
  }

  private void dropIfVoid(Group group) {
    if (group.isVoid()) {
      groups.remove(group.groupId());
      group.quota().clear();
    }
  }

  private @Nullable Roster rosterOf(String groupId) {
    Group group = groups.get(groupId);
    return group == null ? null : group.roster();
  }

  private <T extends Roster> T roster(GroupRequest<?> request, Class<T> kind, String memberId) {
    Roster roster = rosterOf(request.groupId());
    if (roster == null || !kind.isInstance(roster)) {
      throw Roster.unknownMember(memberId);
    }
    return kind.cast(roster);
  }

  private <T extends Roster> Stream<T> rosters(Class<T> kind) {
    return groups.values().stream().map(Group::roster).filter(kind::isInstance).map(kind::cast);
  }

  private static void requireName(String groupId) {
    if (groupId.isEmpty()) {
      throw new Refusal(ErrorCode.INVALID_GROUP_ID, "The group id must not be empty");
    }
  }
}
