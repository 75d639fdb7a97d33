package dev.millrace.log.read;

import dev.millrace.log.format.SegmentInfo;
import dev.millrace.log.segment.Segment;
import dev.millrace.log.state.LogState;
import dev.millrace.log.txn.AbortedTxnCache;
import dev.millrace.log.txn.AbortedTxnSearch;
import dev.millrace.model.Workers;
import dev.millrace.record.AbortedTxn;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.List;

/**
 * Serves {@code read_committed} reads: batches whose transactions have all ended, with the aborted
 * transactions among them.
 */
public record StableReader(LogState log, LogReader reader, Workers workers) {
  public Future<StableRead> read(ReadRequest request) {
    AbortedTxnCache aborts = log.stateMachine().aborts();
    long offset = request.offset();
    if (aborts.hasNoneFrom(offset)) {
      return reader.read(request).map(slice -> new StableRead(slice, List.of()));
    }
    int rewrites = log.rewrites();
    long startOffset = log.startOffset();
    return reader
        .read(request)
        .compose(
            slice ->
                abortedIn(slice, offset, aborts)
                    .transform(
                        aborted -> {
                          // A client that gets an aborted transaction must get its marker too.
                          boolean outdated =
                              rewrites != log.rewrites()
                                  || (aborted.failed()
                                      && (log.status().isClosed()
                                          || startOffset != log.startOffset()));
                          if (aborted.succeeded() && !outdated) {
                            return Future.succeededFuture(new StableRead(slice, aborted.result()));
                          }
                          slice.release();
                          return outdated
                              ? read(request)
                              : Future.failedFuture(reader.translateFailure(aborted.cause()));
                        }));
  }

  private Future<List<AbortedTxn>> abortedIn(Slice slice, long offset, AbortedTxnCache aborts) {
    if (slice.size() == 0) {
      return Future.succeededFuture(List.of());
    }
    if (offset >= aborts.evictedBelow()) {
      return Future.succeededFuture(aborts.overlapping(offset, slice.nextOffset()));
    }
    List<SegmentInfo> segments = Segment.infos(log.segmentsBetween(offset, aborts.evictedBelow()));
    var search =
        new AbortedTxnSearch(log.folder(), segments, log.epochs(), aborts, offset, slice.size());
    Promise<Void> done = Promise.promise();
    run(search, done);
    return done.future().map(unused -> search.result(slice.nextOffset()));
  }

  private void run(AbortedTxnSearch search, Promise<Void> done) {
    workers
        .run(search::step)
        .onFailure(done::fail)
        .onSuccess(
            more -> {
              if (more) {
                run(search, done);
              } else {
                done.complete();
              }
            });
  }
}
