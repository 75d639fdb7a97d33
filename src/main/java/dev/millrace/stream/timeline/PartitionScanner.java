package dev.millrace.stream.timeline;

import dev.millrace.broker.Broker;
import dev.millrace.broker.rpc.Retries;
import dev.millrace.bus.Loop;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.stream.catchup.CatchUpReader;
import dev.millrace.stream.catchup.PartitionVersion;
import dev.millrace.stream.catchup.ReadRetries;
import dev.millrace.stream.render.DecodedChunk;
import dev.millrace.stream.render.Selection;
import io.vertx.core.Future;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** One partition of a {@link Timeline}: its position, and the matches that were read ahead. */
final class PartitionScanner {
  /** What the scanners of one timeline share. */
  record Context(
      Broker broker,
      CatchUpReader catchUp,
      Principal principal,
      Selection selection,
      boolean isBackward,
      TimelineSink sink) {}

  private static final long FIRST_FILTERED_WINDOW = 128;
  private static final int MIN_READ_BYTES = 4 << 10;
  private static final int RECORDS_GROWTH = 4;

  /** A backward scan that needs more is given up for a narrower one, so that each is short. */
  private static final int MAX_SPANS = 8;

  private final Context context;
  private final Loop loop;
  private final PartitionId partition;
  private final long end;
  private final ReadRetries retries;

  private @Nullable Scan scan;
  private Deque<Scan.Match> matches = new ArrayDeque<>(0);

  /** Where the next scan begins. */
  private long scanned;

  /** Stands for the next match's timestamp while that is not held. */
  private long scannedTimestamp;

  /** Whether the next scan begins with a match, whose timestamp is then known exactly. */
  private boolean isAtMatch;

  /** How many offsets the next backward scan covers. 0 before the first. */
  private long window;

  /** These two grow from the partition's share, in case it has more of the page than that. */
  private int maxRecords;

  private int readBytes;

  private long unevaluatedBeforeScan;
  private int consecutiveFailures;
  private @Nullable Throwable failure;

  PartitionScanner(Context context, PartitionId partition, long from, long end) {
    this.context = context;
    this.partition = partition;
    this.end = end;
    loop = context.broker().loop();
    retries = new ReadRetries(partition);
    scanned = from;
    scannedTimestamp = context.isBackward() ? Long.MAX_VALUE : Long.MIN_VALUE;
  }

  int index() {
    return partition.index();
  }

  /** Where a later reading would go on. */
  long position() {
    return hasMatch() ? matches.element().offset() + (context.isBackward() ? 1 : 0) : scanned;
  }

  /**
   * The next match's timestamp, or else one that the search has passed. So a partition in which a
   * filter finds nothing is searched only as far as the others are read.
   */
  long timestamp() {
    return hasMatch() ? matches.element().timestamp() : scannedTimestamp;
  }

  boolean hasMatch() {
    return !matches.isEmpty();
  }

  boolean isAtMatch() {
    return isAtMatch;
  }

  boolean isFinished() {
    return !hasMatch() && (context.isBackward() ? scanned <= end : scanned >= end);
  }

  byte[] take() {
    return matches.remove().json();
  }

  long unevaluated() {
    return unevaluatedBeforeScan + (scan == null ? 0 : scan.unevaluatedUpTo(position()));
  }

  /** Why the partition cannot be read any further. */
  @Nullable Throwable failure() {
    return failure;
  }

  /**
   * Reads ahead once, by this partition's share of the records and bytes. It may find nothing, and
   * after a passing fault it only waits a little.
   */
  Future<Void> scan(int shareOfRecords, long shareOfBytes) {
    maxRecords =
        Math.min(context.sink().room(), Math.max(shareOfRecords, RECORDS_GROWTH * maxRecords));
    long wantedBytes = Math.max(2 * shareOfBytes, isAtMatch ? readBytes : 2L * readBytes);
    readBytes = (int) Math.min(DecodedChunk.READ_BYTES, Math.max(MIN_READ_BYTES, wantedBytes));
    // A match that is too large to hold is read only when its turn has come.
    var capacity = new Scan.Capacity(maxRecords, shareOfBytes, isAtMatch);
    return context
        .broker()
        .reads()
        .status(context.principal(), partition)
        .compose(
            status -> {
              long logStart = status.bounds().logStartOffset();
              skipRemoved(logStart);
              if (isFinished()) {
                return Future.<Void>succeededFuture();
              }
              Scan next = newScan(capacity, logStart);
              return fill(next, new PartitionVersion(partition, status.logVersion()))
                  .onSuccess(unused -> accept(next));
            })
        .recover(this::onFailed);
  }

  private void skipRemoved(long logStart) {
    if (context.isBackward() && scanned <= logStart) {
      context.sink().onGap(index(), end, scanned);
      scanned = end;
    } else if (scanned < logStart) {
      long to = Math.min(logStart, end);
      context.sink().onGap(index(), scanned, to);
      scanned = to;
      isAtMatch = false;
    }
  }

  private Scan newScan(Scan.Capacity capacity, long logStart) {
    if (!context.isBackward()) {
      return new Scan(context.selection(), false, capacity, scanned, end);
    }
    if (window == 0) {
      window =
          context.selection().filter() == null ? capacity.records() + 1 : FIRST_FILTERED_WINDOW;
    }
    long from = Math.max(Math.max(logStart, end), scanned - window);
    return new Scan(context.selection(), true, capacity, from, scanned);
  }

  private Future<Void> fill(Scan next, PartitionVersion version) {
    return context
        .catchUp()
        .readSpan(
            context.principal(),
            version,
            next.reached(),
            readBytes,
            context.selection(),
            span -> next.read(span, loop::monotonicMs))
        .compose(
            hasMoved -> {
              if (!hasMoved) {
                throw new BrokerException(
                    ErrorCode.OFFSET_NOT_AVAILABLE, "The partition's new leader is catching up");
              }
              return context.isBackward() && !next.isComplete() && next.spans() < MAX_SPANS
                  ? fill(next, version)
                  : Future.succeededFuture();
            });
  }

  private void accept(Scan next) {
    consecutiveFailures = 0;
    retries.onSuccess();
    if (context.isBackward()) {
      window = Math.max(1, windowAfter(next));
      if (!next.isComplete()) {
        return;
      }
    }
    unevaluatedBeforeScan = unevaluated();
    scan = next;
    matches = next.matches();
    scanned = next.next();
    Scan.Match leftOver = next.leftOver();
    Long passed = leftOver == null ? next.firstTimestamp() : Long.valueOf(leftOver.timestamp());
    scannedTimestamp = passed == null ? scannedTimestamp : passed;
    isAtMatch = leftOver != null;
  }

  /** Offsets say little about bytes: records differ in size, and compaction leaves gaps. */
  private long windowAfter(Scan last) {
    if (!last.isComplete()) {
      return Math.min((scanned - last.from()) / 2, last.reached() - last.from());
    }
    if (last.leftOver() != null) {
      return 2 * (scanned - last.next());
    }
    return (scanned - last.from()) * (last.spans() <= MAX_SPANS / 4 ? 2 : 1);
  }

  private Future<Void> onFailed(Throwable cause) {
    if (context.broker().topics().metadata(Principal.NODE).find(partition.topicId()) == null) {
      failure = new BrokerException(ErrorCode.UNKNOWN_TOPIC_ID, "The topic was deleted");
    } else if (retries.isPassing(context.broker(), cause)) {
      return Future.future(
          waited -> loop.after(Retries.delayMs(consecutiveFailures++), waited::complete));
    } else {
      failure = cause;
    }
    return Future.succeededFuture();
  }
}
