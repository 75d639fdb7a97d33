package dev.millrace.group;

import static java.util.Objects.requireNonNull;

import dev.millrace.group.api.CommittedOffset;
import dev.millrace.group.api.GroupRequest.Commit;
import dev.millrace.group.api.GroupRequest.Rejection;
import dev.millrace.group.core.Ledger;
import dev.millrace.group.core.World;
import dev.millrace.group.store.Key;
import dev.millrace.group.store.Value;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One group's committed offsets, and their expiry. */
final class Offsets {
  private static final int MAX_METADATA_LENGTH = 4096;
  private static final long MAX_PENDING_MS = 2L * Integer.MAX_VALUE;

  private final World world;
  private final Ledger ledger;
  private final Map<PartitionId, Value.Offset> offsets = new LinkedHashMap<>();

  private final PendingOffsets pending;

  Offsets(World world, Ledger ledger) {
    this.world = world;
    this.ledger = ledger;
    pending = new PendingOffsets(ledger);
  }

  void apply(PartitionId partition, Value.@Nullable Offset value) {
    if (value == null) {
      offsets.remove(partition);
    } else {
      offsets.put(partition, value);
    }
  }

  boolean isEmpty() {
    return offsets.isEmpty() && pending.isEmpty();
  }

  OptionalLong of(PartitionId partition) {
    Value.Offset stored = offsets.get(partition);
    return stored == null || stored.offset() < 0
        ? OptionalLong.empty()
        : OptionalLong.of(stored.offset());
  }

  /** Null asks for all. */
  List<CommittedOffset> fetch(@Nullable List<PartitionId> partitions) {
    List<CommittedOffset> found = new ArrayList<>();
    for (PartitionId partition : partitions == null ? offsets.keySet() : partitions) {
      Value.Offset stored = offsets.get(partition);
      if (stored != null && exists(partition)) {
        found.add(
            new CommittedOffset(
                partition, stored.offset(), stored.leaderEpoch(), stored.metadata()));
      }
    }
    return found;
  }

  /** Refuses all of them if there is no room; else returns those that are wrong in themselves. */
  List<Rejection> commit(List<CommittedOffset> commits, long retentionMs) {
    List<Rejection> rejections = new ArrayList<>();
    Map<PartitionId, Value.Offset> accepted = accept(commits, retentionMs, rejections);
    Map<Key, Value> changes = new LinkedHashMap<>();
    accepted.forEach(
        (partition, value) -> {
          if (!repeats(offsets.get(partition), value)) {
            changes.put(new Key.Offset(partition), value);
          }
        });
    storeIfRoom(changes);
    if (!pending.isEmpty()) {
      pending.dropAll(accepted.keySet());
    }
    return rejections;
  }

  /** Like {@link #commit}, but they count only if their transaction commits. */
  List<Rejection> stage(List<CommittedOffset> commits, long producerId, long voucher) {
    List<Rejection> rejections = new ArrayList<>();
    Map<Key, Value> changes = new LinkedHashMap<>();
    accept(commits, Commit.USUAL_RETENTION, rejections)
        .forEach(
            (partition, value) ->
                changes.put(
                    new Key.Pending(producerId, partition), new Value.Pending(value, voucher)));
    storeIfRoom(changes);
    return rejections;
  }

  /** It needs no room: each offset takes that of the pending one. */
  void settle(long producerId, boolean commits, long decision) {
    long nowMs = world.clock().wallMs();
    pending
        .settle(producerId, commits, decision)
        .forEach(
            (partition, value) -> ledger.store(new Key.Offset(partition), redated(value, nowMs)));
  }

  PendingOffsets pending() {
    return pending;
  }

  List<Rejection> delete(List<PartitionId> partitions, Predicate<UUID> inUse) {
    List<Rejection> rejections = new ArrayList<>();
    for (PartitionId partition : partitions) {
      if (!exists(partition)) {
        rejections.add(new Rejection(partition, ErrorCode.UNKNOWN_TOPIC_OR_PARTITION));
      } else if (inUse.test(partition.topicId())) {
        rejections.add(new Rejection(partition, ErrorCode.GROUP_SUBSCRIBED_TO_TOPIC));
      } else if (offsets.containsKey(partition)) {
        ledger.store(new Key.Offset(partition), null);
      }
    }
    Set<PartitionId> deleted = new HashSet<>(partitions);
    rejections.forEach(rejection -> deleted.remove(rejection.partition()));
    pending.dropAll(deleted);
    return rejections;
  }

  /**
   * Drops the offsets of deleted topics, and those unused since {@code vacantSinceMs} or before.
   */
  void expire(Predicate<UUID> inUse, long vacantSinceMs) {
    long nowMs = world.clock().wallMs();
    // No transaction is open for so long. Its coordinator's log has lost it.
    pending.dropIf(
        (partition, value) ->
            world.catalog().wasDeleted(partition.topicId())
                || nowMs - value.committedMs() > MAX_PENDING_MS);
    Set<PartitionId> unstable = pending.partitions();
    for (PartitionId partition : List.copyOf(offsets.keySet())) {
      Value.Offset stored = requireNonNull(offsets.get(partition));
      long retentionMs = retentionOf(stored);
      long idleMs = nowMs - Math.max(stored.committedMs(), vacantSinceMs);
      Key key = new Key.Offset(partition);
      if (world.catalog().wasDeleted(partition.topicId())) {
        ledger.store(key, null);
      } else if (!inUse.test(partition.topicId())) {
        if (idleMs - slackMs(stored) > retentionMs && !unstable.contains(partition)) {
          ledger.store(key, null);
        }
      } else if (idleMs > retentionMs / 2) {
        // Else a quiet topic would lose its offsets the moment that its one reader restarts.
        ledger.store(key, redated(stored, nowMs));
      }
    }
  }

  /** Adds those that are wrong in themselves to {@code rejections}. */
  private Map<PartitionId, Value.Offset> accept(
      List<CommittedOffset> commits, long retentionMs, List<Rejection> rejections) {
    long nowMs = world.clock().wallMs();
    Map<PartitionId, Value.Offset> accepted = new LinkedHashMap<>();
    for (CommittedOffset commit : commits) {
      if (!exists(commit.partition())) {
        rejections.add(new Rejection(commit.partition(), ErrorCode.UNKNOWN_TOPIC_OR_PARTITION));
      } else if (commit.metadata().length() > MAX_METADATA_LENGTH) {
        rejections.add(new Rejection(commit.partition(), ErrorCode.OFFSET_METADATA_TOO_LARGE));
      } else {
        accepted.put(
            commit.partition(),
            new Value.Offset(
                commit.offset(), commit.leaderEpoch(), commit.metadata(), nowMs, retentionMs));
      }
    }
    return accepted;
  }

  private void storeIfRoom(Map<Key, Value> changes) {
    long growthBytes =
        changes.entrySet().stream()
            .mapToLong(each -> ledger.growthBytes(each.getKey(), each.getValue()))
            .sum();
    ledger.quota().require(growthBytes, ErrorCode.INVALID_COMMIT_OFFSET_SIZE);
    changes.forEach(ledger::store);
  }

  /** A repeat is stored only to move the date on, which expiry allows for with the slack. */
  private boolean repeats(Value.@Nullable Offset stored, Value.Offset commit) {
    return stored != null
        && redated(stored, commit.committedMs()).equals(commit)
        && commit.committedMs() - stored.committedMs() <= slackMs(stored);
  }

  private long slackMs(Value.Offset stored) {
    return retentionOf(stored) / 100;
  }

  private long retentionOf(Value.Offset stored) {
    return stored.retentionMs() > 0 ? stored.retentionMs() : world.rules().offsetsRetentionMs();
  }

  private boolean exists(PartitionId partition) {
    return partition.index() >= 0
        && partition.index() < world.catalog().partitionsOf(partition.topicId());
  }

  private static Value.Offset redated(Value.Offset stored, long nowMs) {
    return new Value.Offset(
        stored.offset(), stored.leaderEpoch(), stored.metadata(), nowMs, stored.retentionMs());
  }
}
