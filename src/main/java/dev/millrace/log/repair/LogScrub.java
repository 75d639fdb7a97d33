package dev.millrace.log.repair;

import dev.millrace.log.format.BatchBoundary;
import dev.millrace.log.format.LeaderEpochHistory;
import dev.millrace.log.format.SegmentInfo;
import dev.millrace.log.segment.DamageScan;
import dev.millrace.log.segment.Segment;
import dev.millrace.log.state.LogState;
import dev.millrace.model.Workers;
import io.vertx.core.Future;

/**
 * One check of the batches that a log had when it began, in steps. What it finds becomes known
 * damage. The log may change in any way meanwhile.
 */
public final class LogScrub {
  private final LogState log;
  private final long endOffset;

  /** Its position is 0 if the offset has to be looked up. */
  private BatchBoundary next = new BatchBoundary(0, 0);

  /** The log's count of rewrites for which the position holds. */
  private int rewrites;

  public LogScrub(LogState log) {
    this.log = log;
    endOffset = log.endOffset();
  }

  public boolean isDone() {
    return log.status().isClosed()
        || Math.max(next.offset(), log.startOffset()) >= Math.min(endOffset, log.endOffset());
  }

  /** Completes with the bytes that were read. Call it only while the check is not done. */
  public Future<Long> step(int maxBytes, Workers workers) {
    if (rewrites != log.rewrites()
        || next.position() == 0
        || next.offset() <= log.firstSegment().baseOffset()) {
      rewrites = log.rewrites();
      next = new BatchBoundary(Math.max(next.offset(), log.startOffset()), 0);
    }
    BatchBoundary from = next;
    Future<Void> swap = log.swapCovering(from.offset());
    if (swap != null) {
      return swap.map(0L);
    }
    Segment segment = log.segmentAt(from.offset());
    SegmentInfo info = segment.info();
    LeaderEpochHistory epochs = log.epochs();
    return workers
        .run(() -> DamageScan.of(log.folder(), info, epochs, from, endOffset, maxBytes))
        .transform(
            result -> {
              if (log.status().isClosed() || segment.isRetired() || rewrites != log.rewrites()) {
                return Future.succeededFuture(0L);
              }
              if (result.failed()) {
                next = new BatchBoundary(info.endOffset(), 0);
                return Future.failedFuture(result.cause());
              }
              DamageScan scan = result.result();
              scan.found().forEach(log::addDamage);
              long offset = scan.end().offset();
              next = offset < info.endOffset() ? scan.end() : new BatchBoundary(offset, 0);
              return Future.succeededFuture(scan.bytes());
            });
  }
}
