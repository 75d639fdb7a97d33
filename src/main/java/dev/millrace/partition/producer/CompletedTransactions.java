package dev.millrace.partition.producer;

import dev.millrace.log.txn.AbortedTxnCache;
import dev.millrace.record.AbortedTxn;
import dev.millrace.record.Batch;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/**
 * What a partition remembers of its completed transactions. In a snapshot:
 *
 * <pre>
 * offset after the last marker (8)
 * count (4), then for each whose marker may not be committed: first offset (8), marker's offset (8)
 * evicted below (8), longest evicted (8)
 * count (4), then for each cached abort: producer id (8), first offset (8), marker's offset (8)
 * </pre>
 */
final class CompletedTransactions {
  private static final int MAX_UNCOMMITTED = 1024;

  private record CompletedTransaction(long firstOffset, long markerOffset) {}

  /**
   * Transactions whose marker is not below the high watermark. A new leader may lack such a marker,
   * so they hold back the last stable offset. Both offsets ascend.
   */
  private final Deque<CompletedTransaction> uncommitted = new ArrayDeque<>(1);

  private AbortedTxnCache aborts = AbortedTxnCache.NONE;
  private long afterLastMarker;

  void add(Batch marker, boolean commits, ProducerTransactionState before) {
    afterLastMarker = marker.nextOffset();
    if (!before.isOpen()) {
      return;
    }
    long first = before.firstOffset();
    if (!commits) {
      aborts = aborts.with(new AbortedTxn(marker.producerId(), first, marker.baseOffset()));
    }
    while (!uncommitted.isEmpty() && uncommitted.getLast().firstOffset >= first) {
      uncommitted.removeLast();
    }
    if (uncommitted.size() >= MAX_UNCOMMITTED) {
      mergePairs();
    }
    uncommitted.add(new CompletedTransaction(first, marker.baseOffset()));
  }

  void onHighWatermarkUpdated(long highWatermark) {
    while (!uncommitted.isEmpty() && uncommitted.getFirst().markerOffset < highWatermark) {
      uncommitted.removeFirst();
    }
  }

  long firstUnstableOffset() {
    return uncommitted.isEmpty() ? Long.MAX_VALUE : uncommitted.getFirst().firstOffset;
  }

  long afterLastMarker() {
    return afterLastMarker;
  }

  AbortedTxnCache aborts() {
    return aborts;
  }

  void evictAbortsBelow(long markerOffset) {
    // Even storing the same reference makes work for the garbage collector, each second in each
    // partition.
    if (!aborts.equals(AbortedTxnCache.NONE)) {
      aborts = aborts.from(markerOffset);
    }
  }

  void write(ByteBuf out) {
    out.writeLong(afterLastMarker).writeInt(uncommitted.size());
    uncommitted.forEach(each -> out.writeLong(each.firstOffset).writeLong(each.markerOffset));
    out.writeLong(aborts.evictedBelow()).writeLong(aborts.longestEvicted());
    out.writeInt(aborts.cached().size());
    for (AbortedTxn each : aborts.cached()) {
      out.writeLong(each.producerId()).writeLong(each.firstOffset()).writeLong(each.markerOffset());
    }
  }

  static CompletedTransactions read(ByteBuffer in) {
    var completed = new CompletedTransactions();
    completed.afterLastMarker = in.getLong();
    for (int left = in.getInt(); left > 0; left--) {
      completed.uncommitted.add(new CompletedTransaction(in.getLong(), in.getLong()));
    }
    long evictedBelow = in.getLong();
    long longestEvicted = in.getLong();
    List<AbortedTxn> cached = new ArrayList<>();
    for (int left = in.getInt(); left > 0; left--) {
      cached.add(new AbortedTxn(in.getLong(), in.getLong(), in.getLong()));
    }
    completed.aborts = new AbortedTxnCache(cached, evictedBelow, longestEvicted);
    return completed;
  }

  /**
   * Bounds memory in a long replay, where nothing counts as committed. Merging only holds the last
   * stable offset back for longer.
   */
  private void mergePairs() {
    for (int left = uncommitted.size() / 2; left > 0; left--) {
      long first = uncommitted.removeFirst().firstOffset;
      uncommitted.add(new CompletedTransaction(first, uncommitted.removeFirst().markerOffset));
    }
  }
}
