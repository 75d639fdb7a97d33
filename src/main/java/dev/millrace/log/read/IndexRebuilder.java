package dev.millrace.log.read;

import dev.millrace.disk.DiskFile;
import dev.millrace.log.format.BatchBoundary;
import dev.millrace.log.format.IndexEntry;
import dev.millrace.log.format.LeaderEpochHistory;
import dev.millrace.log.format.RecoveryPoint;
import dev.millrace.log.format.SegmentIndex;
import dev.millrace.log.format.SegmentInfo;
import dev.millrace.log.segment.BatchScanner;
import dev.millrace.log.segment.Segment;
import dev.millrace.log.segment.SegmentExtent;
import dev.millrace.log.state.LogState;
import dev.millrace.log.util.DiskTask;
import dev.millrace.log.util.SerialExecutor;
import dev.millrace.model.Workers;
import io.vertx.core.Future;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Rebuilds a segment's index in the background, once a read has had to scan too far from the
 * nearest entry.
 */
record IndexRebuilder(LogState log, SerialExecutor executor, Workers workers) {
  private static final Logger LOG = LoggerFactory.getLogger(IndexRebuilder.class);
  private static final long MAX_SCANNED_BYTES = 4L * SegmentIndex.INTERVAL_BYTES;

  void maybeRebuild(Segment segment, ColdRead read) {
    RecoveryPoint recoveryPoint = log.recoveryPoint();
    if (read.scannedBytes() <= MAX_SCANNED_BYTES
        || read.start().offset() >= recoveryPoint.offset()) {
      return;
    }
    BatchBoundary end =
        segment.baseOffset() == recoveryPoint.segmentBase()
            ? recoveryPoint.boundary()
            : segment.end();
    if (!segment.tryStartIndexRebuild(read.start().position(), end.position())) {
      return;
    }
    SegmentInfo info = segment.info();
    int rewrites = log.rewrites();
    workers
        .run(() -> scan(info, end))
        .compose(entries -> executor.submit(() -> install(segment, entries, rewrites)))
        .onFailure(
            failure ->
                LOG.debug("Could not index {}", log.folder().segment(info.baseOffset()), failure));
  }

  private List<IndexEntry> scan(SegmentInfo info, BatchBoundary end) throws IOException {
    SegmentExtent rebuilt = SegmentExtent.empty(info.baseOffset());
    try (DiskFile file = BatchScanner.openSegment(log.folder(), info)) {
      Path path = log.folder().segment(info.baseOffset());
      BatchScanner scanner =
          new BatchScanner(path, file, info.start(), end, LeaderEpochHistory.EMPTY);
      for (var step = scanner.next(); step != BatchScanner.Step.END; step = scanner.next()) {
        if (step == BatchScanner.Step.BATCH) {
          rebuilt.add(scanner.header(), 0);
        } else {
          rebuilt.skip(scanner.skipDamage(), 0);
        }
      }
    }
    return rebuilt.takePendingIndexEntries();
  }

  private Future<Void> install(Segment segment, List<IndexEntry> entries, int rewrites) {
    if (log.status().isClosed() || segment.isRetired() || rewrites != log.rewrites()) {
      return Future.succeededFuture();
    }
    return DiskTask.run(workers, () -> log.folder().index(segment.baseOffset()).replace(entries));
  }
}
