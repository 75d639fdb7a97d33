package dev.millrace.log;

import dev.millrace.disk.DiskFile;
import dev.millrace.model.Workers;
import dev.millrace.record.Batch;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Rebuilds the owner's state in an open log: a worker reads headers, and the loop applies them. */
record StateReplay(Contents log, Workers workers) {
  private static final int MAX_HEADERS_A_TURN = 4096;

  private record Turn(List<Batch> headers, Boundary end) {}

  Future<Void> from(@Nullable Snapshot snapshot) {
    Promise<Void> done = Promise.promise();
    if (snapshot == null) {
      log.state.reset();
    } else {
      snapshot.restore(log.state);
    }
    if (snapshot == null || snapshot.point().segmentBase() < log.first().baseOffset) {
      if (snapshot != null && snapshot.point().offset() < log.first().baseOffset) {
        log.state.skipDeleted();
      }
      replay(log.first().info().start(), done);
    } else {
      replay(new Boundary(snapshot.point().offset(), snapshot.point().position()), done);
    }
    return done.future();
  }

  private void replay(Boundary boundary, Promise<Void> done) {
    if (boundary.offset() >= log.endOffset()) {
      done.complete();
      return;
    }
    SegmentInfo segment = log.segments.get(log.indexOf(boundary.offset())).info();
    Boundary from = boundary.offset() == segment.baseOffset() ? segment.start() : boundary;
    workers
        .run(() -> read(segment, from))
        .map(this::apply)
        .onComplete(next -> replay(next, done), done::fail);
  }

  private Boundary apply(Turn turn) {
    turn.headers.forEach(header -> log.state.apply(header, log.nowMs));
    return turn.end;
  }

  private Turn read(SegmentInfo segment, Boundary from) throws IOException {
    List<Batch> headers = new ArrayList<>();
    if (!log.folder.disk().exists(log.folder.segment(segment.baseOffset()))) {
      return new Turn(headers, segment.end());
    }
    try (DiskFile file = log.folder.openToRead(segment)) {
      BatchScanner scanner = log.folder.scan(segment, file, from, EpochHistory.EMPTY);
      while (headers.size() < MAX_HEADERS_A_TURN
          && scanner.after().offset() < segment.endOffset()) {
        if (scanner.next() == BatchScanner.Step.BATCH) {
          Batch header = scanner.header();
          headers.add(header.isControl() ? scanner.loadBatch() : header.copyOfHeader());
        } else {
          scanner.skipDamage();
        }
      }
      return new Turn(headers, scanner.after());
    }
  }
}
