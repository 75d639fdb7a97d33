package dev.millrace.group;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.coordinator.Quota;
import dev.millrace.group.api.Claim;
import dev.millrace.group.api.CommittedOffset;
import dev.millrace.group.api.GroupDescription;
import dev.millrace.group.api.GroupProtocol;
import dev.millrace.group.api.GroupRequest;
import dev.millrace.group.api.GroupRequest.Commit;
import dev.millrace.group.api.GroupRequest.Rejection;
import dev.millrace.group.api.GroupState;
import dev.millrace.group.api.GroupSummary;
import dev.millrace.group.api.TransactionalOffsets.Stage;
import dev.millrace.group.api.WebClaim;
import dev.millrace.group.assigned.AssignedGroup;
import dev.millrace.group.classic.ClassicGroup;
import dev.millrace.group.core.Ledger;
import dev.millrace.group.core.Roster;
import dev.millrace.group.core.World;
import dev.millrace.group.store.Entry;
import dev.millrace.group.store.Key;
import dev.millrace.group.store.Value;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Refusal;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One group: its offsets and, once anybody has joined, its members under one protocol. */
final class Group implements Ledger {
  private static final long MAX_BYTES = 64L << 20;
  private static final long OWN_BYTES = 2048;

  /** How long a group with neither members nor offsets is still listed. */
  private static final long LINGER_MS = 600_000;

  private final String id;
  private final World world;
  private final Outbox outbox;
  private final Quota quota;
  private final Offsets offsets;

  /** Every key that has a value, with the memory that it takes. */
  private final Map<Key, Long> stored = new LinkedHashMap<>();

  private @Nullable Roster roster;
  private Value.@Nullable Vacancy vacancy;

  Group(String id, World world, Outbox outbox, Quota shared) {
    this.id = id;
    this.world = world;
    this.outbox = outbox;
    quota = shared.share(MAX_BYTES, "the limit of one group");
    quota.add(OWN_BYTES);
    offsets = new Offsets(world, this);
  }

  @Override
  public String groupId() {
    return id;
  }

  @Override
  public void store(Key key, @Nullable Value value) {
    outbox.store(new Entry(id, key, value));
    apply(key, value);
  }

  @Override
  public void noteDropped(String memberId, String why) {
    outbox.report("Group %s drops member %s, because %s".formatted(id, memberId, why));
  }

  @Override
  public long growthBytes(Key key, Value value) {
    return bytesOf(value) - stored.getOrDefault(key, 0L);
  }

  @Override
  public Quota quota() {
    return quota;
  }

  /** Compaction keeps only each key's last record, so any of them may be the first to be seen. */
  void apply(Key key, @Nullable Value value) {
    long bytes = value == null ? 0 : bytesOf(value);
    Long before = value == null ? stored.remove(key) : stored.put(key, bytes);
    quota.add(bytes - requireNonNullElse(before, 0L));
    if (key instanceof Key.Offset offset) {
      offsets.apply(offset.partition(), (Value.Offset) value);
    } else if (key instanceof Key.Pending pending) {
      offsets.pending().apply(pending, (Value.Pending) value);
    } else if (key instanceof Key.Vacancy) {
      vacancy = (Value.Vacancy) value;
    } else if (value instanceof Value.ClassicHead || value instanceof Value.ClassicMember) {
      becomeClassic().apply(key, value);
    } else if (value != null) {
      becomeAssigned().apply(key, value);
    } else if (key instanceof Key.Head) {
      roster = null;
    } else if (roster != null) {
      roster.apply(key, null);
    }
  }

  @Nullable Roster roster() {
    return roster;
  }

  Offsets offsets() {
    return offsets;
  }

  /** Whether there is nothing to remember. */
  boolean isVoid() {
    return stored.isEmpty() && !hasMembers();
  }

  /** Lets a classic member try to join. An empty group changes protocol only if it succeeds. */
  void joinClassic(Consumer<ClassicGroup> join) {
    if (hasMembers() && !(roster instanceof ClassicGroup)) {
      throw mixed(
          "broker-assigned or WebSocket members. Set group.protocol=consumer on this consumer");
    }
    Roster before = roster;
    try {
      join.accept(becomeClassic());
    } catch (Refusal refused) {
      roster = before;
      throw refused;
    }
  }

  /** Like {@link #joinClassic}, for the other kinds of member. */
  <R> R joinAssigned(Function<AssignedGroup, R> join) {
    if (hasMembers() && !(roster instanceof AssignedGroup)) {
      throw mixed(
          "classic members. Stop them and set group.protocol=consumer on all,"
              + " set group.protocol=classic on a new Kafka consumer");
    }
    Roster before = roster;
    try {
      return join.apply(becomeAssigned());
    } catch (Refusal refused) {
      roster = before;
      throw refused;
    }
  }

  List<Rejection> commit(Commit request) {
    Claim claim = request.claim();
    if (roster != null) {
      roster.checkCommit(claim, partitionsOf(request.offsets()));
    } else {
      requireOutsider(claim);
    }
    return offsets.commit(request.offsets(), request.retentionMs());
  }

  List<Rejection> stage(Stage request) {
    Claim claim = request.claim();
    WebClaim webClaim = request.webClaim();
    List<PartitionId> partitions = partitionsOf(request.offsets());
    if (webClaim != null) {
      if (!(roster instanceof AssignedGroup assigned && assigned.hasHeld(webClaim, partitions))) {
        throw new Refusal(
            ErrorCode.FENCED_MEMBER_EPOCH,
            "This member has lost a partition since it was assigned");
      }
    } else if (claim != null && roster != null) {
      roster.checkTransactionalCommit(claim, partitions);
    } else if (claim != null) {
      requireOutsider(claim);
    }
    return offsets.stage(request.offsets(), request.producerId(), request.voucher());
  }

  List<Rejection> deleteOffsets(List<PartitionId> partitions) {
    if (roster instanceof ClassicGroup classic && !classic.hasConsumers()) {
      requireEmpty();
    }
    return offsets.delete(partitions, topicsInUse());
  }

  void delete() {
    requireEmpty();
    List.copyOf(stored.keySet()).forEach(key -> store(key, null));
    roster = null;
  }

  /** Records whether the group has members, from which its offsets' retention counts. */
  void noteVacancy() {
    boolean vacant = stored.containsKey(Key.HEAD) && !hasMembers();
    if (vacant != (vacancy != null)) {
      store(Key.VACANCY, vacant ? new Value.Vacancy(world.clock().wallMs()) : null);
    }
  }

  void expire() {
    noteVacancy();
    long vacantSinceMs = vacancy == null ? Long.MIN_VALUE : vacancy.sinceMs();
    if (!id.startsWith(GroupRequest.PIPE_PREFIX)) {
      offsets.expire(topicsInUse(), vacantSinceMs);
    }
    long lingerMs = Math.min(LINGER_MS, world.rules().offsetsRetentionMs());
    if (vacancy != null && offsets.isEmpty() && world.clock().wallMs() - vacantSinceMs > lingerMs) {
      delete();
    }
  }

  GroupSummary summary() {
    return roster == null
        ? new GroupSummary(id, GroupState.EMPTY, GroupProtocol.CLASSIC, "", 0)
        : roster.summary();
  }

  GroupDescription describe() {
    List<CommittedOffset> all = offsets.fetch(null);
    return roster == null
        ? new GroupDescription(
            id, GroupState.EMPTY, GroupProtocol.CLASSIC, "", "", 0, List.of(), all)
        : roster.describe(all);
  }

  static Refusal notFound(String groupId) {
    return new Refusal(ErrorCode.GROUP_ID_NOT_FOUND, "Group " + groupId + " not found.");
  }

  private static List<PartitionId> partitionsOf(List<CommittedOffset> offsets) {
    return offsets.stream().map(CommittedOffset::partition).toList();
  }

  private void requireOutsider(Claim claim) {
    if (claim.epoch() >= 0) {
      throw isVoid() ? notFound(id) : Roster.unknownMember(claim.memberId());
    }
  }

  private boolean hasMembers() {
    return roster != null && !roster.isEmpty();
  }

  private Predicate<UUID> topicsInUse() {
    return roster == null ? topicId -> false : roster.topicsInUse();
  }

  private void requireEmpty() {
    if (hasMembers()) {
      throw new Refusal(ErrorCode.NON_EMPTY_GROUP, "Group " + id + " has members; stop them first");
    }
  }

  private ClassicGroup becomeClassic() {
    ClassicGroup classic =
        roster instanceof ClassicGroup same ? same : new ClassicGroup(world, this);
    roster = classic;
    return classic;
  }

  private AssignedGroup becomeAssigned() {
    AssignedGroup assigned =
        roster instanceof AssignedGroup same
            ? same
            : new AssignedGroup(world, this, offsets::of, pattern -> outbox.match(id, pattern));
    roster = assigned;
    return assigned;
  }

  private Refusal mixed(String advice) {
    return new Refusal(
        ErrorCode.INCONSISTENT_GROUP_PROTOCOL,
        "Group %s has %s, or use another group.".formatted(id, advice));
  }

  /** The id counts for each key, because it is written with each. */
  private long bytesOf(Value value) {
    return ENTRY_BYTES + id.length() + value.variableBytes();
  }
}
