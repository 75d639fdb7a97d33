package dev.millrace.log;

import dev.millrace.disk.DiskFile;
import dev.millrace.log.format.BatchBoundary;
import dev.millrace.log.format.LeaderEpochHistory;
import dev.millrace.log.format.LogSnapshot;
import dev.millrace.log.format.SegmentInfo;
import dev.millrace.log.format.UnappliedRange;
import dev.millrace.log.segment.BatchScanner;
import dev.millrace.log.segment.DamagedRange;
import dev.millrace.log.segment.DamagedSegmentException;
import dev.millrace.log.state.LogState;
import dev.millrace.log.util.DiskTask;
import dev.millrace.model.Workers;
import dev.millrace.record.Batch;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Rebuilds the state machine after a truncation or a repair: a worker reads batch headers, and the
 * event loop applies them.
 */
final class StateRebuilder {
  private static final int MAX_HEADERS_PER_CHUNK = 4096;

  private record Chunk(List<Batch> headers, List<DamagedRange> damage, BatchBoundary end) {}

  private final LogState log;
  private final Workers workers;

  /** What the rebuilt state lacks. */
  private @Nullable UnappliedRange unapplied;

  StateRebuilder(LogState log, Workers workers) {
    this.log = log;
    this.workers = workers;
  }

  /**
   * Restores the snapshot, or starts from nothing, and replays the batches up to the log end
   * offset.
   */
  Future<Void> from(@Nullable LogSnapshot snapshot) {
    UnappliedRange before = log.damage().unapplied();
    unapplied =
        before == null || snapshot == null
            ? null
            : before.within(log.startOffset(), snapshot.recoveryPoint().offset());
    Promise<Void> done = Promise.promise();
    if (snapshot == null) {
      log.stateMachine().reset();
    } else {
      log.stateMachine().restore(snapshot.stateBytes());
    }
    if (snapshot == null
        || snapshot.recoveryPoint().segmentBase() < log.firstSegment().baseOffset()) {
      if (snapshot != null && snapshot.recoveryPoint().offset() < log.firstSegment().baseOffset()) {
        log.stateMachine().skipDeleted();
      }
      replay(log.firstSegment().info().start(), done);
    } else {
      replay(snapshot.recoveryPoint().boundary(), done);
    }
    return done.future().compose(replayed -> storeUnapplied(before));
  }

  private Future<Void> storeUnapplied(@Nullable UnappliedRange before) {
    UnappliedRange after = unapplied;
    log.damage().setUnapplied(after);
    return before == null && after == null
        ? Future.succeededFuture()
        : DiskTask.run(workers, () -> UnappliedRange.store(after, log.folder()));
  }

  private void replay(BatchBoundary boundary, Promise<Void> done) {
    if (boundary.offset() >= log.endOffset()) {
      done.complete();
      return;
    }
    SegmentInfo segment = log.segmentAt(boundary.offset()).info();
    BatchBoundary from = boundary.offset() == segment.baseOffset() ? segment.start() : boundary;
    workers
        .run(() -> read(segment, from))
        .map(this::apply)
        .onComplete(next -> replay(next, done), done::fail);
  }

  private BatchBoundary apply(Chunk chunk) {
    chunk.headers.forEach(header -> log.stateMachine().apply(header, log.nowMs()));
    for (DamagedRange range : chunk.damage) {
      if (range.losesOffsetsFrom(log.startOffset())) {
        log.addDamage(range);
        long to = range.to().offset();
        UnappliedRange before = log.damage().unapplied();
        long hiddenBelow =
            before != null && before.overlaps(range.from().offset(), to)
                ? Math.min(before.epochsHiddenBelow(), to)
                : 0;
        unapplied = new UnappliedRange(range.from().offset(), to, hiddenBelow).with(unapplied);
      }
    }
    return chunk.end;
  }

  private Chunk read(SegmentInfo segment, BatchBoundary from) throws IOException {
    List<Batch> headers = new ArrayList<>();
    List<DamagedRange> damage = new ArrayList<>();
    try (DiskFile file = BatchScanner.openSegment(log.folder(), segment)) {
      BatchScanner scanner =
          BatchScanner.of(log.folder(), segment, file, from, LeaderEpochHistory.EMPTY);
      while (headers.size() + damage.size() < MAX_HEADERS_PER_CHUNK
          && scanner.after().offset() < segment.endOffset()) {
        if (scanner.next() == BatchScanner.Step.BATCH) {
          Batch header = scanner.header();
          headers.add(header.isControl() ? scanner.loadBatch() : header.copyOfHeader());
        } else {
          damage.add(scanner.skipDamage());
        }
      }
      return new Chunk(headers, damage, scanner.after());
    } catch (DamagedSegmentException missing) {
      return new Chunk(headers, List.of(missing.damage()), segment.end());
    }
  }
}
