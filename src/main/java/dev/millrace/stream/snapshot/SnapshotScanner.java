package dev.millrace.stream.snapshot;

import dev.millrace.broker.Broker;
import dev.millrace.broker.rpc.Retries;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.stream.catchup.CatchUpReader;
import dev.millrace.stream.catchup.PartitionVersion;
import dev.millrace.stream.render.DecodedRecord;
import dev.millrace.stream.render.RecordSpan;
import dev.millrace.stream.seek.StartOffsets;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;

/**
 * Scans a topic for the offset of each key's newest record. A scan holds a digest of each key, but
 * its result is only the offsets: the records are read a second time, as the subscriber takes them.
 */
public final class SnapshotScanner {
  private static final long[] NONE = {};

  private final Broker broker;
  private final SnapshotLimits limits;
  private final CatchUpReader catchUp;

  public SnapshotScanner(Broker broker, SnapshotLimits limits, CatchUpReader catchUp) {
    this.broker = broker;
    this.limits = limits;
    this.catchUp = catchUp;
  }

  /**
   * The caller releases each partition's snapshot. The scan stops early once it is no longer
   * wanted.
   */
  public Future<Map<Integer, PartitionSnapshot>> scan(
      Principal principal, UUID topicId, StartOffsets start, BooleanSupplier isWanted) {
    return limits
        .scanPermits()
        .run(broker.loop(), () -> new Scan(principal, topicId, start, isWanted).begin());
  }

  private final class Scan {
    private final Principal principal;
    private final UUID topicId;
    private final StartOffsets start;
    private final BooleanSupplier isWanted;
    private final NewestOffsetMap newest = new NewestOffsetMap();

    Scan(Principal principal, UUID topicId, StartOffsets start, BooleanSupplier isWanted) {
      this.principal = principal;
      this.topicId = topicId;
      this.start = start;
      this.isWanted = isWanted;
    }

    Future<Map<Integer, PartitionSnapshot>> begin() {
      return new Pass(start.ends().keySet(), newest::add)
          .begin()
          .compose(
              unused ->
                  new Pass(
                          newest.partitionsWithTombstones().headSet(start.ends().lastKey()),
                          newest::applyTombstone)
                      .begin())
          .compose(unused -> broker.loop().backgroundWorkers().run(this::finish));
    }

    /** On a worker. */
    private Map<Integer, PartitionSnapshot> finish() {
      Map<Integer, long[]> offsets = newest.offsets();
      if (!limits.tryReserve(newest.size())) {
        throw new BrokerException(
            ErrorCode.REQUEST_TIMED_OUT, "This node is busy with other snapshots; try again");
      }
      Map<Integer, PartitionSnapshot> snapshots = new HashMap<>();
      start
          .ends()
          .forEach(
              (index, end) ->
                  snapshots.put(
                      index,
                      new PartitionSnapshot(offsets.getOrDefault(index, NONE), end, limits)));
      return snapshots;
    }

    /**
     * Passes some partitions' records to a visitor, on workers. Each is read from its log start
     * offset, wherever the subscriber starts, because any record may replace one in another
     * partition.
     */
    private final class Pass {
      private final Queue<Integer> partitionsLeft;
      private final BiConsumer<Integer, DecodedRecord> visitor;
      private final Promise<Void> done = Promise.promise();

      Pass(Collection<Integer> partitions, BiConsumer<Integer, DecodedRecord> visitor) {
        partitionsLeft = new ArrayDeque<>(partitions);
        this.visitor = visitor;
      }

      Future<Void> begin() {
        nextPartition();
        return done.future();
      }

      private void nextPartition() {
        Integer index = partitionsLeft.poll();
        if (index == null || !isWanted.getAsBoolean()) {
          done.complete();
          return;
        }
        var partition = new PartitionId(topicId, index);
        long end = Objects.requireNonNull(start.ends().get(index));
        scanFromLogStart(partition, end);
      }

      private void scanFromLogStart(PartitionId partition, long end) {
        Retries.retry(broker.loop(), () -> broker.reads().status(principal, partition))
            .onFailure(done::fail)
            .onSuccess(
                status ->
                    scanFrom(
                        new PartitionVersion(partition, status.logVersion()),
                        status.bounds().logStartOffset(),
                        end));
      }

      private void scanFrom(PartitionVersion version, long offset, long end) {
        if (offset >= end || !isWanted.getAsBoolean()) {
          broker.loop().endOfTurn(this::nextPartition);
          return;
        }
        Retries.retry(
                broker.loop(),
                () ->
                    catchUp.readSpan(principal, version, offset, span -> visit(span, offset, end)))
            .onSuccess(next -> scanFrom(version, next, end))
            .onFailure(
                failure -> {
                  if (Retries.isOffsetOutOfRange(failure)) {
                    scanFromLogStart(version.partition(), end);
                  } else {
                    done.fail(failure);
                  }
                });
      }

      /** On a worker. Returns the next offset to read. */
      private long visit(RecordSpan span, long from, long end) {
        for (DecodedRecord record : span.decode()) {
          if (record.offset() >= from && record.offset() < end) {
            visitor.accept(span.partition().index(), record);
          }
        }
        return span.next();
      }
    }
  }
}
