package dev.millrace.group;

import static java.util.Objects.requireNonNull;

import dev.millrace.group.api.CommittedOffset;
import dev.millrace.group.api.GroupRequest.Rejection;
import dev.millrace.group.core.Ledger;
import dev.millrace.group.core.World;
import dev.millrace.group.store.Key;
import dev.millrace.group.store.Value;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One group's committed offsets, and their expiry. */
final class Offsets {
  private static final int MAX_METADATA_LENGTH = 4096;

  private final World world;
  private final Ledger ledger;
  private final Map<PartitionId, Value.Offset> offsets = new LinkedHashMap<>();

  Offsets(World world, Ledger ledger) {
    this.world = world;
    this.ledger = ledger;
  }

  void apply(PartitionId partition, Value.@Nullable Offset value) {
    if (value == null) {
      offsets.remove(partition);
    } else {
      offsets.put(partition, value);
    }
  }

  boolean isEmpty() {
    return offsets.isEmpty();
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
    long nowMs = world.clock().wallMs();
    List<Rejection> rejections = new ArrayList<>();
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
    accepted.entrySet().removeIf(each -> repeats(offsets.get(each.getKey()), each.getValue()));
    long growthBytes =
        accepted.entrySet().stream()
            .mapToLong(each -> ledger.growthBytes(new Key.Offset(each.getKey()), each.getValue()))
            .sum();
    ledger.quota().require(growthBytes, ErrorCode.INVALID_COMMIT_OFFSET_SIZE);
    accepted.forEach((partition, value) -> ledger.store(new Key.Offset(partition), value));
    return rejections;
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
    return rejections;
  }

  /**
   * Drops the offsets of deleted topics, and those unused since {@code vacantSinceMs} or before.
   */
  void expire(Predicate<UUID> inUse, long vacantSinceMs) {
    long nowMs = world.clock().wallMs();
    for (PartitionId partition : List.copyOf(offsets.keySet())) {
      Value.Offset stored = requireNonNull(offsets.get(partition));
      long retentionMs = retentionOf(stored);
      long idleMs = nowMs - Math.max(stored.committedMs(), vacantSinceMs);
      Key key = new Key.Offset(partition);
      if (world.catalog().wasDeleted(partition.topicId())) {
        ledger.store(key, null);
      } else if (!inUse.test(partition.topicId())) {
        if (idleMs - slackMs(stored) > retentionMs) {
          ledger.store(key, null);
        }
      } else if (idleMs > retentionMs / 2) {
        // Else a quiet topic would lose its offsets the moment that its one reader restarts.
        ledger.store(key, redated(stored, nowMs));
      }
    }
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
