package dev.millrace.group;

import dev.millrace.group.core.Ledger;
import dev.millrace.group.store.Key;
import dev.millrace.group.store.Value;
import dev.millrace.model.PartitionId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One group's offsets in open transactions. Of two commits for a partition, the one made later
 * counts, whichever takes effect first.
 */
final class PendingOffsets {
  private final Ledger ledger;

  /** In the order made, which loading keeps. */
  private final Map<Key.Pending, Value.Pending> pending = new LinkedHashMap<>();

  PendingOffsets(Ledger ledger) {
    this.ledger = ledger;
  }

  void apply(Key.Pending key, Value.@Nullable Pending value) {
    pending.remove(key);
    if (value != null) {
      pending.put(key, value);
    }
  }

  boolean isEmpty() {
    return pending.isEmpty();
  }

  Set<PartitionId> partitions() {
    return pending.keySet().stream().map(Key.Pending::partition).collect(Collectors.toSet());
  }

  /** Ends a producer's transaction, and returns the offsets that now count. */
  Map<PartitionId, Value.Offset> settle(long producerId, boolean commits, long decision) {
    Map<PartitionId, Value.Offset> committed = new LinkedHashMap<>();
    List<Map.Entry<Key.Pending, Value.Pending>> newestFirst = snapshot();
    Collections.reverse(newestFirst);
    for (var each : newestFirst) {
      Key.Pending key = each.getKey();
      boolean ends = key.producerId() == producerId && each.getValue().voucher() < decision;
      if (ends || committed.containsKey(key.partition())) {
        ledger.store(key, null);
      }
      if (ends && commits) {
        committed.put(key.partition(), each.getValue().offset());
      }
    }
    return committed;
  }

  void dropIf(BiPredicate<PartitionId, Value.Offset> isVoid) {
    for (var each : snapshot()) {
      if (isVoid.test(each.getKey().partition(), each.getValue().offset())) {
        ledger.store(each.getKey(), null);
      }
    }
  }

  private List<Map.Entry<Key.Pending, Value.Pending>> snapshot() {
    return new ArrayList<>(new LinkedHashMap<>(pending).entrySet());
  }
}
