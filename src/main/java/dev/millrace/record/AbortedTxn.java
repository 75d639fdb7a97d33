package dev.millrace.record;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;

/** An aborted transaction: all that its producer wrote from the first offset up to the marker. */
public record AbortedTxn(long producerId, long firstOffset, long markerOffset) {
  public long span() {
    return markerOffset - firstOffset;
  }

  /** Matches the batches that belong to any of these transactions. */
  public static Predicate<Batch> anyOf(Collection<AbortedTxn> transactions) {
    if (transactions.isEmpty()) {
      return batch -> false;
    }
    Map<Long, TreeMap<Long, Long>> byProducer = new HashMap<>();
    for (AbortedTxn each : transactions) {
      byProducer
          .computeIfAbsent(each.producerId, unused -> new TreeMap<>())
          .put(each.firstOffset, each.markerOffset);
    }
    return batch -> {
      TreeMap<Long, Long> ranges =
          batch.isTransactional() ? byProducer.get(batch.producerId()) : null;
      Map.Entry<Long, Long> range = ranges == null ? null : ranges.floorEntry(batch.baseOffset());
      return range != null && batch.baseOffset() < range.getValue();
    };
  }
}
