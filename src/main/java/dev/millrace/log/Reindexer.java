package dev.millrace.log;

import dev.millrace.disk.DiskFile;
import dev.millrace.model.Workers;
import io.vertx.core.Future;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Rebuilds a segment's index in the background, once a read has found it wanting. */
record Reindexer(Contents log, Chores chores, Workers workers) {
  private static final Logger LOG = LoggerFactory.getLogger(Log.class);
  private static final long TOLERATED_DETOUR_BYTES = 4L * SegmentIndex.INTERVAL_BYTES;

  void consider(Segment segment, ColdRead read) {
    FlushPoint flushed = log.flushed;
    if (read.detourBytes() <= TOLERATED_DETOUR_BYTES
        || read.start().position() < segment.reindexedSize
        || read.start().offset() >= flushed.offset()) {
      return;
    }
    Boundary end =
        segment.baseOffset == flushed.segmentBase()
            ? new Boundary(flushed.offset(), flushed.position())
            : segment.end();
    segment.reindexedSize = end.position();
    SegmentInfo info = segment.info();
    int rewrites = log.rewrites;
    workers
        .run(() -> scan(info, end))
        .compose(marks -> chores.submit(() -> install(segment, marks, rewrites)))
        .onFailure(
            failure ->
                LOG.debug("Could not index {}", log.folder.segment(info.baseOffset()), failure));
  }

  private List<Mark> scan(SegmentInfo info, Boundary end) throws IOException {
    Segment rebuilt = Segment.empty(info.baseOffset());
    try (DiskFile file = log.folder.openToRead(info)) {
      Path path = log.folder.segment(info.baseOffset());
      BatchScanner scanner = new BatchScanner(path, file, info.start(), end, EpochHistory.EMPTY);
      for (var step = scanner.next(); step != BatchScanner.Step.END; step = scanner.next()) {
        if (step == BatchScanner.Step.BATCH) {
          rebuilt.add(scanner.header(), 0);
        } else {
          Boundary past = scanner.skipDamage().to();
          rebuilt.grow(past.offset(), past.position(), 0);
        }
      }
    }
    return rebuilt.takeUnindexed();
  }

  private Future<Void> install(Segment segment, List<Mark> marks, int rewrites) {
    if (log.closed || segment.retired || rewrites != log.rewrites) {
      return Future.succeededFuture();
    }
    return Blocking.run(workers, () -> log.folder.index(segment.baseOffset).replace(marks));
  }
}
