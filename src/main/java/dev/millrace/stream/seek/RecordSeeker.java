package dev.millrace.stream.seek;

import dev.millrace.model.Principal;
import dev.millrace.record.RecordCursor;
import dev.millrace.stream.catchup.CatchUpReader;
import dev.millrace.stream.catchup.PartitionVersion;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;

/**
 * Finds offsets by reading the records that a subscriber would receive. Offset arithmetic is not
 * enough where transaction markers, aborted records and compaction have left gaps.
 */
record RecordSeeker(CatchUpReader catchUp, Principal principal, PartitionVersion version) {
  private static final long MIN_WINDOW = 64;

  /** Where the last {@code count} records before {@code end} begin. */
  Future<Long> findLast(long count, long start, long end) {
    return findLast(count, start, end, Math.max(count, MIN_WINDOW));
  }

  /** The offset of the first record in the range that matches. The predicate runs on a worker. */
  Future<Long> findFirst(long from, long end, Predicate<RecordCursor> predicate) {
    Promise<Long> found = Promise.promise();
    findFirst(from, end, predicate, found);
    return found.future();
  }

  /** Counts backwards, in windows that double. */
  private Future<Long> findLast(long count, long start, long end, long window) {
    if (count >= end - start) {
      return Future.succeededFuture(start);
    }
    long from = Math.max(start, end - window);
    var seen = new AtomicLong();
    // The first pass never matches, and only counts the records in the window.
    return findFirst(from, end, record -> seen.incrementAndGet() < 0)
        .compose(
            unused ->
                seen.get() < count
                    ? findLast(count - seen.get(), start, from, 2 * window)
                    : findFirst(from, end, record -> seen.getAndDecrement() <= count));
  }

  private void findFirst(
      long from, long end, Predicate<RecordCursor> predicate, Promise<Long> found) {
    if (from >= end) {
      found.complete(end);
      return;
    }
    Predicate<RecordCursor> stops =
        record -> record.offset() >= from && (record.offset() >= end || predicate.test(record));
    catchUp
        .readSpan(principal, version, from, span -> new SpanResult(span.find(stops), span.next()))
        .onFailure(found::fail)
        .onSuccess(
            result -> {
              if (result.stop < result.next || result.next <= from) {
                found.complete(Math.min(result.stop, end));
              } else {
                findFirst(result.next, end, predicate, found);
              }
            });
  }

  /** {@code stop} is where the search stopped in a span, or {@code next} if it did not. */
  private record SpanResult(long stop, long next) {}
}
