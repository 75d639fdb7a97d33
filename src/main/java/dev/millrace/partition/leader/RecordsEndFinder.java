package dev.millrace.partition.leader;

import dev.millrace.log.Log;
import dev.millrace.log.read.StableRead;
import dev.millrace.model.Workers;
import dev.millrace.partition.api.OffsetBounds;
import dev.millrace.partition.api.ReadableRange;
import dev.millrace.partition.replica.Replica;
import dev.millrace.record.AbortedTxn;
import dev.millrace.record.Batch;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.IOException;
import java.util.function.Predicate;

/**
 * Finds a partition's last committed record, for as long as this node leads it. The log is read
 * only if it may end in something else, and then only what was appended since the last search.
 */
final class RecordsEndFinder {
  private static final int READ_BYTES = 1 << 20;
  private static final long FIRST_WINDOW = 2;
  private static final long WINDOW_GROWTH = 4;

  private final Replica replica;
  private final Workers workers;

  /** The last search, whose result holds while the log has had {@link #rewrites}. */
  private Future<ReadableRange> search = Future.failedFuture("There has been no search");

  private int rewrites;

  RecordsEndFinder(Replica replica, Workers workers) {
    this.replica = replica;
    this.workers = workers;
  }

  /** Where the log cannot be read, as at damage, every offset counts as a record. */
  Future<ReadableRange> find() {
    if (!search.isComplete()) {
      // Searches take turns, but callers that waited share the next one.
      return search.transform(unused -> search.isComplete() ? find() : orAllOffsets(search));
    }
    Log log = replica.log();
    OffsetBounds bounds = replica.bounds();
    long onlyRecordsFrom =
        Math.max(
            Math.max(log.compactedOffset(), replica.producers().afterLastMarker()),
            replica.partitionState().resumeOffset());
    if (onlyRecordsFrom < bounds.lastStableOffset()) {
      return Future.succeededFuture(new ReadableRange(bounds, bounds.lastStableOffset()));
    }
    var next = new Search(bounds, search.succeeded() && rewrites == log.rewrites());
    rewrites = log.rewrites();
    search = next.result.future();
    next.narrow();
    return orAllOffsets(search);
  }

  private Future<ReadableRange> orAllOffsets(Future<ReadableRange> found) {
    return found.otherwise(
        unused -> new ReadableRange(replica.bounds(), replica.bounds().lastStableOffset()));
  }

  /** The offset after the last committed record of these batches, or 0. Releases them. */
  private static long recordsEndIn(StableRead read) throws IOException {
    ByteBuf batches = Unpooled.buffer(read.slice().size());
    try {
      read.slice().copyTo(batches);
    } finally {
      read.slice().release();
    }
    Predicate<Batch> isAborted = AbortedTxn.anyOf(read.aborted());
    long end = 0;
    for (int at = 0; at < batches.writerIndex(); at += new Batch(batches, at).size()) {
      var batch = new Batch(batches, at);
      if (!batch.isControl() && batch.recordCount() > 0 && !isAborted.test(batch)) {
        end = batch.nextOffset();
      }
    }
    return end;
  }

  /**
   * Works back from the end in growing windows, of at most half of what is left, so that a long run
   * of unused offsets does not make it read the whole log.
   */
  private final class Search {
    private final Promise<ReadableRange> result = Promise.promise();
    private final OffsetBounds bounds;

    /** Only offsets from {@code low} up to {@code high} can hold a record past this one. */
    private long recordsEnd;

    private long low;
    private long high;
    private long window = FIRST_WINDOW;

    Search(OffsetBounds bounds, boolean followsLast) {
      this.bounds = bounds;
      high = bounds.lastStableOffset();
      low = bounds.logStartOffset();
      if (followsLast && search.result().bounds().lastStableOffset() <= high) {
        recordsEnd = search.result().recordsEnd();
        low = Math.max(low, search.result().bounds().lastStableOffset());
      }
    }

    void narrow() {
      if (low >= high) {
        result.complete(new ReadableRange(bounds, recordsEnd));
        return;
      }
      window = Math.min(window, (high - low + 1) / 2);
      scan(high - window, high - window);
    }

    private void scan(long windowStart, long offset) {
      replica
          .log()
          .readStable(offset, high, READ_BYTES, true)
          .compose(
              read -> {
                long next = read.slice().nextOffset();
                return workers
                    .run(() -> recordsEndIn(read))
                    .onSuccess(end -> onScanned(windowStart, next > offset ? next : high, end));
              })
          .onFailure(result::fail);
    }

    private void onScanned(long windowStart, long next, long end) {
      if (end > 0) {
        recordsEnd = end;
        low = next;
      } else if (next < high) {
        scan(windowStart, next);
        return;
      } else {
        high = windowStart;
        window *= WINDOW_GROWTH;
      }
      narrow();
    }
  }
}
