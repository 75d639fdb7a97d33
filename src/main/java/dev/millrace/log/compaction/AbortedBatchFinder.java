package dev.millrace.log.compaction;

import dev.millrace.log.format.LeaderEpochHistory;
import dev.millrace.log.format.LogFolder;
import dev.millrace.log.format.SegmentInfo;
import dev.millrace.log.segment.IncrementalScanner;
import dev.millrace.log.segment.Segment;
import dev.millrace.log.state.LogState;
import dev.millrace.log.txn.AbortedTxnCache;
import dev.millrace.log.txn.AbortedTxnSearch;
import dev.millrace.record.AbortedTxn;
import dev.millrace.record.Batch;
import java.io.IOException;
import java.util.List;
import java.util.function.Predicate;

/** Finds which batches were aborted, for one step of a compaction pass at a time. */
final class AbortedBatchFinder {
  private final LogFolder folder;
  private final List<SegmentInfo> segments;
  private final LeaderEpochHistory epochs;
  private final AbortedTxnCache aborts;
  private final long firstDirtyOffset;

  private long searchedFrom = -1;
  private Predicate<Batch> isAborted = batch -> false;

  /** Earlier passes have left no transactional batch below {@code firstDirtyOffset}. */
  AbortedBatchFinder(LogState log, long firstDirtyOffset) {
    this.firstDirtyOffset = firstDirtyOffset;
    folder = log.folder();
    epochs = log.epochs();
    aborts = log.stateMachine().aborts();
    segments = Segment.infos(log.segmentsBetween(firstDirtyOffset, aborts.evictedBelow()));
  }

  /** Takes one step of the scan, during which {@link #isAborted} is valid. */
  boolean step(IncrementalScanner scanner, int maxBytes, IncrementalScanner.Visitor visitor)
      throws IOException {
    long from = Math.max(scanner.offset(), firstDirtyOffset);
    if (from != searchedFrom) {
      var search = new AbortedTxnSearch(folder, segments, epochs, aborts, from, maxBytes);
      boolean more = true;
      while (more) {
        more = search.step();
      }
      isAborted = AbortedTxn.anyOf(search.result(Long.MAX_VALUE));
      searchedFrom = from;
    }
    return scanner.step(maxBytes, visitor);
  }

  boolean isAborted(Batch batch) {
    return isAborted.test(batch);
  }
}
