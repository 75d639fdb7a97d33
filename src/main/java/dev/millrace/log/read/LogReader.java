package dev.millrace.log.read;

import dev.millrace.log.format.BatchBoundary;
import dev.millrace.log.format.LeaderEpochHistory;
import dev.millrace.log.format.SegmentInfo;
import dev.millrace.log.segment.BatchScanner;
import dev.millrace.log.segment.DamagedRange;
import dev.millrace.log.segment.DamagedSegmentException;
import dev.millrace.log.segment.FileWindow;
import dev.millrace.log.segment.OpenFiles;
import dev.millrace.log.segment.RecentBatches;
import dev.millrace.log.segment.Segment;
import dev.millrace.log.segment.SharedFile;
import dev.millrace.log.state.LogState;
import dev.millrace.log.state.LogStatus;
import dev.millrace.log.util.SerialExecutor;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Workers;
import dev.millrace.record.Batch;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves reads: of recent batches on the event loop, and of all others on a worker. */
public final class LogReader {
  private static final Logger LOG = LoggerFactory.getLogger(LogReader.class);

  private final LogState log;
  private final OpenFiles files;
  private final Workers workers;
  private final IndexRebuilder indexRebuilder;
  private final ByteBuf scratch;
  private final Set<Slice> liveSlices = ConcurrentHashMap.newKeySet(2);

  /** Set on any thread. The recent batches are then read like the others, which finds the cause. */
  private volatile boolean hasDamagedSlice;

  public LogReader(
      LogState log, OpenFiles files, Workers workers, SerialExecutor executor, ByteBuf scratch) {
    this.log = log;
    this.files = files;
    this.workers = workers;
    this.scratch = scratch;
    indexRebuilder = new IndexRebuilder(log, executor, workers);
  }

  public Future<Slice> read(ReadRequest request) {
    long offset = request.offset();
    if (log.status().isClosed()) {
      return Future.failedFuture(LogStatus.closedError());
    }
    if (offset < log.startOffset() || offset > log.endOffset()) {
      return Future.failedFuture(outOfRange(offset));
    }
    if (offset >= Math.min(request.upToOffset(), log.endOffset())
        || (request.maxBytes() < Batch.HEADER_BYTES && !request.atLeastOne())) {
      return Future.succeededFuture(Slice.empty(offset));
    }
    Future<Void> swap = log.swapCovering(offset);
    if (swap != null) {
      return swap.compose(swapped -> read(request));
    }
    if (hasDamagedSlice) {
      hasDamagedSlice = false;
      log.segments().forEach(Segment::dropRecentBatches);
    }
    Segment segment = log.segmentAt(offset);
    RecentBatches recent = segment.recentBatches();
    if (recent != null && recent.contains(offset, log.nowMs(), log.appendedBytes())) {
      try {
        return Future.succeededFuture(readRecent(segment, recent, request));
      } catch (IOException failure) {
        // The cold path validates everything, and reports what is wrong.
        segment.dropRecentBatches();
      }
    }
    return readCold(segment, request);
  }

  /** The first record whose timestamp is at least this one. */
  public Future<Optional<TimestampAndOffset>> firstAtOrAfter(long timestampMs, long upToOffset) {
    return search(upToOffset, search -> search.firstAtOrAfter(timestampMs));
  }

  /** The first of the records with the largest timestamp. */
  public Future<Optional<TimestampAndOffset>> maxTimestamp(long upToOffset) {
    return search(upToOffset, TimestampSearch::maxTimestamp);
  }

  private interface Lookup {
    Optional<TimestampAndOffset> in(TimestampSearch search) throws IOException;
  }

  private Future<Optional<TimestampAndOffset>> search(long upToOffset, Lookup lookup) {
    if (log.status().isClosed()) {
      return Future.failedFuture(LogStatus.closedError());
    }
    Future<Void> swap = log.swapCovering(log.firstSegment().baseOffset());
    if (swap != null) {
      return swap.compose(swapped -> search(upToOffset, lookup));
    }
    long start = log.startOffset();
    int rewrites = log.rewrites();
    TimestampSearch search =
        new TimestampSearch(
            log.folder(),
            Segment.infos(log.segmentsBetween(start, upToOffset)),
            log.epochs(),
            start,
            upToOffset);
    return workers
        .run(() -> lookup.in(search))
        .transform(
            result -> {
              if (log.status().isClosed()
                  || start != log.startOffset()
                  || rewrites != log.rewrites()) {
                return search(upToOffset, lookup);
              }
              return result.succeeded()
                  ? Future.succeededFuture(result.result())
                  : Future.failedFuture(translateFailure(result.cause()));
            });
  }

  /** Notifies the holders of slices that reach past this offset. */
  public void truncateSlices(long endOffset) {
    for (Slice slice : liveSlices) {
      if (slice.nextOffset() > endOffset) {
        try {
          slice.truncate();
        } catch (RuntimeException failure) {
          LOG.error("A reader failed to handle a truncation", failure);
        }
      }
    }
  }

  public BrokerException outOfRange(long offset) {
    return new BrokerException(
        ErrorCode.OFFSET_OUT_OF_RANGE,
        String.format(
            Locale.ROOT,
            "Offset %d is outside the partition, which runs from %d to %d",
            offset,
            log.startOffset(),
            log.endOffset()));
  }

  private Slice readRecent(Segment segment, RecentBatches recent, ReadRequest request)
      throws IOException {
    SharedFile file = files.get(segment, log.folder());
    FileWindow window = new FileWindow(file.file(), segment.size(), scratch);
    BatchBoundary start = recent.lastWithin(request.offset(), Long.MAX_VALUE, window);
    long maxPosition = start.position() + Math.max(0, request.maxBytes());
    BatchBoundary end = recent.lastWithin(request.upToOffset(), maxPosition, window);
    if (end.equals(start) && request.atLeastOne()) {
      BatchBoundary next = recent.after(start, window);
      end = request.allows(start, end, next) ? next : end;
    }
    return slice(file, start, end, recent.isContiguous(), request);
  }

  private Future<Slice> readCold(Segment segment, ReadRequest request) {
    DamagedRange known = log.damage().at(request.offset());
    if (known != null) {
      return Future.failedFuture(known.toError());
    }
    SegmentInfo info = segment.info();
    LeaderEpochHistory epochs = log.epochs();
    int rewrites = log.rewrites();
    return workers
        .run(() -> ColdRead.of(log.folder(), info, retainOrOpen(segment, info), epochs, request))
        .transform(
            result -> {
              boolean outdated =
                  log.status().isClosed() || segment.isRetired() || rewrites != log.rewrites();
              if (result.failed()) {
                return outdated
                    ? read(request)
                    : Future.failedFuture(translateFailure(result.cause()));
              }
              ColdRead found = result.result();
              try {
                if (outdated) {
                  return read(request);
                }
                files.offer(segment, found.file());
                indexRebuilder.maybeRebuild(segment, found);
                return Future.succeededFuture(
                    slice(found.file(), found.start(), found.end(), false, request));
              } finally {
                found.file().release();
              }
            });
  }

  private SharedFile retainOrOpen(Segment segment, SegmentInfo info) throws IOException {
    SharedFile open = segment.retainFileIfOpen();
    return open != null
        ? open
        : segment.share(BatchScanner.openSegment(log.folder(), info), workers);
  }

  private Slice slice(
      SharedFile file,
      BatchBoundary start,
      BatchBoundary end,
      boolean isContiguous,
      ReadRequest request) {
    return end.equals(start)
        ? Slice.empty(request.offset())
        : Slice.retaining(
            file,
            start,
            end,
            new SliceCheck(log.epochs(), isContiguous, () -> hasDamagedSlice = true),
            liveSlices);
  }

  /** Turns damage into a {@code CORRUPT_MESSAGE} error, and logs it the first time. */
  public Throwable translateFailure(Throwable failure) {
    if (!(failure instanceof DamagedSegmentException damaged)) {
      return failure;
    }
    log.addDamage(damaged.damage());
    return damaged.damage().toError();
  }
}
