package dev.millrace.stream.timeline;

import dev.millrace.broker.Broker;
import dev.millrace.broker.quota.ByteRateQuota;
import dev.millrace.broker.quota.ClientThrottle;
import dev.millrace.bus.Loop;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.stream.catchup.CatchUpReader;
import dev.millrace.stream.render.Selection;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Merges partitions by time. The next record is always the oldest of the partitions' next ones, or
 * backwards the newest, so each partition keeps its own order whatever its timestamps say. Equal
 * timestamps go by offset and then by partition, which restores the order of records that were
 * dealt out in turn. The whole position is an offset in each partition. Use on one loop only.
 */
public final class Timeline {
  private static final Comparator<PartitionScanner> OLDEST_FIRST =
      Comparator.comparingLong(PartitionScanner::timestamp)
          .thenComparingLong(PartitionScanner::position)
          .thenComparingInt(PartitionScanner::index);

  private static final int MAX_SCANS_IN_FLIGHT = 32;

  /** Each may take long, and other readers queue behind them. */
  private static final int MAX_UNINDEXED_SCANS_IN_FLIGHT = 4;

  private static final long MIN_READ_AHEAD_BYTES = 64 << 10;
  private static final long MAX_READ_AHEAD_BYTES = 4 << 20;

  /** What all timelines may read ahead. With less of it, they read the log in smaller steps. */
  private static final AtomicLong READ_AHEAD_LEFT =
      new AtomicLong(Runtime.getRuntime().maxMemory() / 32);

  private final Loop loop;
  private final Principal principal;
  private final TimelineRange range;
  private final TimelineSink sink;
  private final ByteRateQuota quota;
  private final ClientThrottle throttle;
  private final int maxScansInFlight;
  private final List<PartitionScanner> scanners = new ArrayList<>();

  /** The partitions that have more to read, but for those being scanned. */
  private final Queue<PartitionScanner> waiting;

  private final Promise<Void> done = Promise.promise();
  private long readAheadBytes;
  private long searchUntilMs;

  /** The caller has checked that the principal may read the topic with this selection. */
  public Timeline(
      Broker broker,
      CatchUpReader catchUp,
      Principal principal,
      UUID topicId,
      Selection selection,
      TimelineRange range,
      TimelineSink sink) {
    this.principal = principal;
    this.range = range;
    this.sink = sink;
    loop = broker.loop();
    maxScansInFlight = selection.isIndexed() ? MAX_SCANS_IN_FLIGHT : MAX_UNINDEXED_SCANS_IN_FLIGHT;
    quota = broker.quotas().reads();
    throttle = new ClientThrottle(loop, this::merge);
    waiting = new PriorityQueue<>(range.isBackward() ? OLDEST_FIRST.reversed() : OLDEST_FIRST);
    var context =
        new PartitionScanner.Context(
            broker, catchUp, principal, selection, range.isBackward(), sink);
    range
        .from()
        .forEach(
            (index, from) ->
                scanners.add(
                    new PartitionScanner(
                        context,
                        new PartitionId(topicId, index),
                        from,
                        range.to().getOrDefault(index, from))));
    scanners.forEach(this::enqueue);
  }

  /**
   * Reads until the sink is full or the range is read. Once it has moved, it also stops after
   * {@code searchMs}, and before damage, which the next reading then fails on. Call once.
   */
  public Future<Void> read(long searchMs) {
    searchUntilMs = loop.monotonicMs() + searchMs;
    readAheadBytes =
        Math.max(MIN_READ_AHEAD_BYTES, Math.min(MAX_READ_AHEAD_BYTES, READ_AHEAD_LEFT.get() / 2));
    READ_AHEAD_LEFT.addAndGet(-readAheadBytes);
    merge();
    return done.future().andThen(unused -> READ_AHEAD_LEFT.addAndGet(readAheadBytes));
  }

  /** Where the next reading goes on. */
  public SortedMap<Integer, Long> offsets() {
    SortedMap<Integer, Long> offsets = new TreeMap<>();
    scanners.forEach(scanner -> offsets.put(scanner.index(), scanner.position()));
    return offsets;
  }

  /** How many of the records passed the filter could not be evaluated on. */
  public long unevaluated() {
    return scanners.stream().mapToLong(PartitionScanner::unevaluated).sum();
  }

  private void merge() {
    while (sink.room() > 0 && !waiting.isEmpty() && waiting.element().hasMatch()) {
      PartitionScanner next = waiting.remove();
      byte[] json = next.take();
      quota.record(principal, json.length, loop);
      sink.onRecord(json);
      enqueue(next);
    }
    if (sink.room() == 0
        || waiting.isEmpty()
        || (loop.monotonicMs() >= searchUntilMs && hasMoved())) {
      done.complete();
      return;
    }
    Throwable failure = waiting.element().failure();
    if (failure == null) {
      if (!throttle.maybeThrottle(principal, ByteRateQuota.NO_CLIENT_ID, quota)) {
        scanNext();
      }
    } else if (BrokerException.of(failure).code() == ErrorCode.CORRUPT_MESSAGE && hasMoved()) {
      done.complete();
    } else {
      done.fail(failure);
    }
  }

  /** Scans the partition that is next, and with it some that would have to be scanned soon. */
  private void scanNext() {
    List<PartitionScanner> next = new ArrayList<>();
    long bytes = readAheadBytes / waiting.size();
    // Above an even share, so that few partitions need a second scan.
    int records = 1 + sink.room() * 3 / 2 / waiting.size();
    do {
      next.add(waiting.remove());
    } while (next.size() < maxScansInFlight
        && !waiting.isEmpty()
        && isSearching(waiting.element()));
    Future.join(next.stream().map(scanner -> scanner.scan(records, bytes)).toList())
        .onComplete(
            unused -> {
              next.forEach(this::enqueue);
              loop.endOfTurn(this::merge);
            });
  }

  private static boolean isSearching(PartitionScanner scanner) {
    return !scanner.hasMatch() && !scanner.isAtMatch() && scanner.failure() == null;
  }

  private void enqueue(PartitionScanner scanner) {
    if (!scanner.isFinished()) {
      waiting.add(scanner);
    }
  }

  private boolean hasMoved() {
    return !offsets().equals(range.from());
  }
}
