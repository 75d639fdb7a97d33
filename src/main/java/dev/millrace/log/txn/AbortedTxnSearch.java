package dev.millrace.log.txn;

import dev.millrace.log.format.LeaderEpochHistory;
import dev.millrace.log.format.LogFolder;
import dev.millrace.log.format.SegmentInfo;
import dev.millrace.log.segment.IncrementalScanner;
import dev.millrace.record.AbortedTxn;
import dev.millrace.record.Batch;
import dev.millrace.record.TransactionMarker;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Finds the aborted transactions among some batches by scanning the log, on workers. The scan
 * continues to their markers, but no further than a transaction evicted from the cache can reach.
 */
public final class AbortedTxnSearch {
  private static final int STEP_BYTES = 4 << 20;

  private final AbortedTxnCache aborts;
  private final long fromOffset;
  private final IncrementalScanner scanner;
  private final Predicate<Batch> isCached;
  private final List<AbortedTxn> found = new ArrayList<>();

  /** Each producer's first batch whose marker has not been seen yet. */
  private final Map<Long, Long> undecided = new HashMap<>();

  private long bytesLeft;
  private long upToOffset = Long.MAX_VALUE;

  /**
   * Searches the batches that make up {@code bytes} from the offset on.
   *
   * @param segments at least up to the last evicted marker
   */
  public AbortedTxnSearch(
      LogFolder folder,
      List<SegmentInfo> segments,
      LeaderEpochHistory epochs,
      AbortedTxnCache aborts,
      long fromOffset,
      long bytes) {
    this.aborts = aborts;
    this.fromOffset = fromOffset;
    bytesLeft = bytes;
    isCached = AbortedTxn.anyOf(aborts.overlapping(fromOffset, Long.MAX_VALUE));
    List<SegmentInfo> ahead =
        segments.stream().filter(each -> each.endOffset() > fromOffset).toList();
    scanner = new IncrementalScanner(folder, ahead, epochs, fromOffset);
  }

  /** Returns whether there is more to do. */
  public boolean step() throws IOException {
    return fromOffset < aborts.evictedBelow() && scanner.step(STEP_BYTES, this::visit);
  }

  /** In marker order. A transaction found by the scan begins at its first batch in the range. */
  public List<AbortedTxn> result(long endOffset) {
    List<AbortedTxn> all = new ArrayList<>(found);
    all.addAll(aborts.overlapping(fromOffset, endOffset));
    all.sort(Comparator.comparingLong(AbortedTxn::markerOffset));
    return all;
  }

  private boolean visit(Batch batch) {
    if (batch.isControl()) {
      Long first = undecided.remove(batch.producerId());
      if (first != null && !TransactionMarker.of(batch).isCommit()) {
        found.add(new AbortedTxn(batch.producerId(), first, batch.baseOffset()));
      }
    } else if (bytesLeft > 0 && batch.isTransactional() && !isCached.test(batch)) {
      undecided.putIfAbsent(batch.producerId(), batch.baseOffset());
    }
    if (bytesLeft > 0) {
      bytesLeft -= batch.size();
      upToOffset = batch.nextOffset();
    }
    return batch.nextOffset() < aborts.evictedBelow()
        && (bytesLeft > 0
            || (!undecided.isEmpty() && batch.nextOffset() < upToOffset + aborts.longestEvicted()));
  }
}
