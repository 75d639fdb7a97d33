package dev.millrace.group;

import static java.util.Objects.requireNonNull;

import dev.millrace.group.common.GroupStore;
import dev.millrace.group.store.GroupKey;
import dev.millrace.group.store.GroupValue;
import dev.millrace.model.PartitionId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * One group's offset commits in open transactions. Of two commits for a partition, the one made
 * later wins, whichever takes effect first.
 */
final class PendingTxnOffsets {
  private final GroupStore store;

  /** Each partition's commits by producer id, in the order made, which loading preserves. */
  private final Map<PartitionId, Map<Long, GroupValue.PendingOffset>> byPartition =
      new LinkedHashMap<>();

  /**
   * An index, so that the cost of ending a transaction does not depend on the others that are open.
   */
  private final Map<Long, Set<PartitionId>> byProducer = new HashMap<>();

  PendingTxnOffsets(GroupStore store) {
    this.store = store;
  }

  void apply(GroupKey.PendingOffset key, GroupValue.@Nullable PendingOffset value) {
    var commits = byPartition.computeIfAbsent(key.partition(), unused -> new LinkedHashMap<>(2));
    var partitions = byProducer.computeIfAbsent(key.producerId(), unused -> new LinkedHashSet<>(2));
    commits.remove(key.producerId());
    partitions.remove(key.partition());
    if (value != null) {
      commits.put(key.producerId(), value);
      partitions.add(key.partition());
    }
    if (commits.isEmpty()) {
      byPartition.remove(key.partition());
    }
    if (partitions.isEmpty()) {
      byProducer.remove(key.producerId());
    }
  }

  boolean isEmpty() {
    return byPartition.isEmpty();
  }

  Set<PartitionId> partitions() {
    return new LinkedHashSet<>(byPartition.keySet());
  }

  /** Ends a producer's transaction, and returns the offsets that take effect. */
  Map<PartitionId, GroupValue.Offset> completeTransaction(
      long producerId, boolean commits, long decisionPosition) {
    Map<PartitionId, GroupValue.Offset> committed = new LinkedHashMap<>();
    for (PartitionId partition : List.copyOf(byProducer.getOrDefault(producerId, Set.of()))) {
      GroupValue.PendingOffset own = requireNonNull(commitsFor(partition).get(producerId));
      if (own.verifiedPosition() >= decisionPosition) {
        continue;
      }
      if (commits) {
        committed.put(partition, own.offset());
        commitsFor(partition).keySet().stream()
            .takeWhile(earlier -> earlier != producerId)
            .toList()
            .forEach(earlier -> drop(earlier, partition));
      }
      drop(producerId, partition);
    }
    return committed;
  }

  void dropAll(Collection<PartitionId> partitions) {
    for (PartitionId partition : partitions) {
      List.copyOf(commitsFor(partition).keySet()).forEach(producer -> drop(producer, partition));
    }
  }

  void dropIf(BiPredicate<PartitionId, GroupValue.Offset> isObsolete) {
    List<GroupKey.PendingOffset> obsolete = new ArrayList<>();
    byPartition.forEach(
        (partition, commits) ->
            commits.forEach(
                (producer, commit) -> {
                  if (isObsolete.test(partition, commit.offset())) {
                    obsolete.add(new GroupKey.PendingOffset(producer, partition));
                  }
                }));
    obsolete.forEach(key -> store.write(key, null));
  }

  private Map<Long, GroupValue.PendingOffset> commitsFor(PartitionId partition) {
    return byPartition.getOrDefault(partition, Map.of());
  }

  private void drop(long producerId, PartitionId partition) {
    store.write(new GroupKey.PendingOffset(producerId, partition), null);
  }
}
