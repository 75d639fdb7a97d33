package dev.millrace.group.assigned;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.group.api.Claim;
import dev.millrace.group.api.ConsumerHeartbeat;
import dev.millrace.group.api.ConsumerHeartbeat.Orders;
import dev.millrace.group.core.Ledger;
import dev.millrace.group.core.Roster;
import dev.millrace.group.core.Rules;
import dev.millrace.group.core.Sessions;
import dev.millrace.group.core.Sessions.Session;
import dev.millrace.group.core.World;
import dev.millrace.group.store.Holding;
import dev.millrace.group.store.Key;
import dev.millrace.group.store.Value;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Refusal;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The Kafka consumers of a broker-assigned group. A member's epoch grows only when its own
 * partitions change, so a join stores nothing for the members that it does not affect.
 */
final class KafkaMembers {
  private static final int FAST_INTERVAL_MS = 400;
  private static final int SLOW_INTERVAL_MS = 5_000;

  /** How long after a takeover is due its heir should call. */
  private static final int TAKEOVER_MARGIN_MS = 80;

  private final World world;
  private final Ledger ledger;
  private final Handover handover;
  private final Subscriptions subscriptions;
  private final Map<String, KafkaMember> byInstance = new HashMap<>();
  private int groupEpoch;
  private long takeoverDueMs = Long.MIN_VALUE;

  KafkaMembers(World world, Ledger ledger, Handover handover, Subscriptions subscriptions) {
    this.world = world;
    this.ledger = ledger;
    this.handover = handover;
    this.subscriptions = subscriptions;
  }

  int groupEpoch() {
    return groupEpoch;
  }

  void apply(Key key, @Nullable Value value) {
    if (value instanceof Value.AssignedHead head) {
      groupEpoch = head.epoch();
    } else if (key instanceof Key.Member id) {
      KafkaMember member = find(id.id());
      if (value instanceof Value.AssignedMember stored) {
        if (member == null) {
          add(new KafkaMember(id.id(), stored, this, handover, world));
        } else {
          member.update(stored);
        }
      } else if (member != null) {
        remove(member);
      }
    }
  }

  void resume(KafkaMember member) {
    member.session().renew(world.rules().sessionTimeoutMs());
    member.watchRevocation();
  }

  Orders heartbeat(ConsumerHeartbeat request) {
    Claim claim = request.claim();
    if (claim.epoch() < 0) {
      depart(require(claim.memberId(), claim.instanceId()), claim.epoch());
      return new Orders(claim.memberId(), claim.epoch(), 0, null);
    }
    boolean joining = claim.epoch() == ConsumerHeartbeat.JOINING;
    KafkaMember member = joining ? admit(request) : recognise(request);
    if (member.seeAs(request.viewer())) {
      subscriptions.update(member);
      handover.settle();
    }
    member.session().seenOn(claim.connection());
    member.session().renew(world.rules().sessionTimeoutMs());
    Holding before = member.holding();
    Set<PartitionId> owned = request.owned();
    if (member.isBehind()) {
      step(member, claim.epoch(), lost -> owned != null && Collections.disjoint(owned, lost));
    }
    Value.AssignedMember now = member.stored();
    // A heartbeat says what is owned after a change, or when the last answer may have been lost.
    boolean knows = now.epoch() == claim.epoch() && owned == null && now.holding().equals(before);
    return new Orders(member.id(), now.epoch(), intervalMs(), knows ? null : now.holding().kept());
  }

  /** Refuses an id that is unknown, or whose instance id has passed to another member. */
  KafkaMember require(String memberId, @Nullable String instanceId) {
    KafkaMember member = instanceId == null ? find(memberId) : byInstance.get(instanceId);
    if (member == null) {
      throw Roster.unknownMember(memberId);
    }
    if (instanceId != null && !member.id().equals(memberId)) {
      throw Roster.fencedInstance(instanceId);
    }
    return member;
  }

  void leave(String memberId, @Nullable String instanceId) {
    KafkaMember named = memberId.isEmpty() ? byInstance.get(instanceId) : null;
    expel((named == null ? require(memberId, instanceId) : named).id());
  }

  void drop(String memberId, String why) {
    ledger.noteDropped(memberId, why);
    expel(memberId);
  }

  private void expel(String memberId) {
    ledger.store(new Key.Member(memberId), null);
    handover.settle();
  }

  void awaitReturn(Session abandoned) {
    abandoned.awaitReturn(FAST_INTERVAL_MS);
    takeoverDueMs = world.clock().steadyMs() + FAST_INTERVAL_MS + Sessions.RECONNECT_MS;
  }

  /** A static member that is away reads nothing, so nobody has to wait for it to let go. */
  void stepWhileAway(KafkaMember member) {
    Value.AssignedMember was = member.stored();
    Holding next = handover.next(member, lost -> true, groupEpoch);
    store(
        member.id(),
        new Value.AssignedMember(was.profile(), was.epoch(), was.previousEpoch(), next));
  }

  private KafkaMember admit(ConsumerHeartbeat request) {
    Claim claim = request.claim();
    String id =
        claim.memberId().isEmpty() ? world.newMemberId(request.client().id()) : claim.memberId();
    KafkaMember before = predecessor(id, claim.instanceId());
    if (before == null) {
      world.rules().requireSeat(handover.members().size());
    }
    Value.Profile blank =
        new Value.Profile(claim.instanceId(), null, request.client(), 0, List.of(), "", "");
    Value.Profile profile = amended(blank, request);
    Holding holding = before == null ? Holding.NOTHING : before.holding().released();
    int epoch = Roster.epochAfter(groupEpoch);
    var record = new Value.AssignedMember(profile, epoch, epoch, heldSince(holding, epoch));
    requireAcceptable(before == null ? id : before.id(), record);
    if (before != null) {
      ledger.store(new Key.Member(before.id()), null);
    }
    ledger.store(Key.HEAD, new Value.AssignedHead(epoch));
    return subscribe(id, record);
  }

  /** The member whose place and partitions a joining one takes: itself, or its instance's last. */
  private @Nullable KafkaMember predecessor(String memberId, @Nullable String instanceId) {
    Member same = handover.find(memberId);
    KafkaMember ofInstance = byInstance.get(instanceId);
    if (same instanceof KafkaMember member && (ofInstance == null || ofInstance.equals(member))) {
      return member;
    }
    if (same != null) {
      throw new Refusal(ErrorCode.INVALID_REQUEST, "Another member has the id '" + memberId + "'");
    }
    if (ofInstance != null && !ofInstance.isAway()) {
      throw new Refusal(
          ErrorCode.UNRELEASED_INSTANCE_ID,
          "Member '%s' still has the group.instance.id '%s'"
              .formatted(ofInstance.id(), instanceId));
    }
    return ofInstance;
  }

  private KafkaMember recognise(ConsumerHeartbeat request) {
    Claim claim = request.claim();
    KafkaMember member = require(claim.memberId(), claim.instanceId());
    Value.AssignedMember was = member.stored();
    Set<PartitionId> owned = request.owned();
    boolean missedAnAnswer =
        claim.epoch() == was.previousEpoch()
            && owned != null
            && was.holding().all().containsAll(owned);
    if (claim.epoch() != was.epoch() && !missedAnAnswer) {
      throw new Refusal(
          ErrorCode.FENCED_MEMBER_EPOCH,
          "The member is in epoch %d, not %d; it must give up its partitions and join again"
              .formatted(was.epoch(), claim.epoch()));
    }
    Value.Profile profile = amended(was.profile(), request);
    if (!profile.equals(was.profile())) {
      var record =
          new Value.AssignedMember(profile, was.epoch(), was.previousEpoch(), was.holding());
      requireAcceptable(member.id(), record);
      subscribe(member.id(), record);
    }
    return member;
  }

  private void requireAcceptable(String replacedId, Value.AssignedMember record) {
    subscriptions.requireUnfiltered(record.profile().topics());
    long growthBytes = ledger.growthBytes(new Key.Member(replacedId), record);
    ledger.quota().require(growthBytes, ErrorCode.GROUP_MAX_SIZE_REACHED);
  }

  private KafkaMember subscribe(String memberId, Value.AssignedMember record) {
    store(memberId, record);
    KafkaMember member = requireNonNull(find(memberId));
    subscriptions.update(member);
    handover.settle();
    return member;
  }

  private void step(KafkaMember member, int believedEpoch, Predicate<Set<PartitionId>> hasStopped) {
    Value.AssignedMember was = member.stored();
    boolean joining = believedEpoch == ConsumerHeartbeat.JOINING;
    int epoch = joining ? was.epoch() : Roster.epochAfter(groupEpoch);
    Holding next = handover.next(member, hasStopped, epoch);
    if (joining || next.all().equals(was.holding().all())) {
      store(
          member.id(),
          new Value.AssignedMember(was.profile(), was.epoch(), was.previousEpoch(), next));
    } else {
      Holding dated = epoch < was.epoch() ? heldSince(next, epoch) : next;
      ledger.store(Key.HEAD, new Value.AssignedHead(epoch));
      store(member.id(), new Value.AssignedMember(was.profile(), epoch, believedEpoch, dated));
    }
    member.caughtUp();
    handover.settle();
  }

  private void depart(KafkaMember member, int epoch) {
    if (epoch == ConsumerHeartbeat.AWAY && member.profile().instanceId() != null) {
      store(
          member.id(), new Value.AssignedMember(member.profile(), epoch, epoch, member.holding()));
      member.session().renew(world.rules().sessionTimeoutMs());
      stepWhileAway(member);
      handover.settle();
    } else {
      expel(member.id());
    }
  }

  /** Members are asked to call just after a takeover falls due, rather than a whole gap later. */
  private int intervalMs() {
    Rules rules = world.rules();
    int usualMs = rules.fastTakeover() ? FAST_INTERVAL_MS : SLOW_INTERVAL_MS;
    int intervalMs = Math.min(usualMs, rules.sessionTimeoutMs() / 3);
    long nowMs = world.clock().steadyMs();
    return takeoverDueMs + TAKEOVER_MARGIN_MS > nowMs
        ? (int) Math.min(intervalMs, Math.max(takeoverDueMs - nowMs, 0) + TAKEOVER_MARGIN_MS)
        : intervalMs;
  }

  private void store(String memberId, Value.AssignedMember record) {
    KafkaMember member = find(memberId);
    if (member == null || !member.stored().equals(record)) {
      ledger.store(new Key.Member(memberId), record);
    }
  }

  private @Nullable KafkaMember find(String memberId) {
    return handover.find(memberId) instanceof KafkaMember member ? member : null;
  }

  private void add(KafkaMember member) {
    handover.add(member);
    if (member.profile().instanceId() != null) {
      byInstance.put(member.profile().instanceId(), member);
    }
  }

  private void remove(KafkaMember member) {
    member.end();
    handover.remove(member);
    subscriptions.forget(member);
    byInstance.remove(member.profile().instanceId(), member);
  }

  private static Holding heldSince(Holding holding, int epoch) {
    Map<PartitionId, Integer> since = new LinkedHashMap<>();
    holding.all().forEach(partition -> since.put(partition, epoch));
    return new Holding(since, holding.revoking());
  }

  private static Value.Profile amended(Value.Profile was, ConsumerHeartbeat request) {
    List<String> topics = request.topics();
    return new Value.Profile(
        was.instanceId(),
        request.rackId() == null ? was.rackId() : request.rackId(),
        was.client(),
        requireNonNullElse(request.rebalanceTimeoutMs(), was.rebalanceTimeoutMs()),
        topics == null ? was.topics() : List.copyOf(new TreeSet<>(topics)),
        requireNonNullElse(request.pattern(), was.pattern()),
        requireNonNullElse(request.assignor(), was.assignor()));
  }
}
