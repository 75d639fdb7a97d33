package dev.millrace.stream;

import dev.millrace.broker.Backoff;
import dev.millrace.broker.Broker;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.model.Refusal;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.LongPredicate;

/**
 * Finds the offset of each key's newest record. A scan holds a digest of each key, and leaves only
 * the offsets behind: the records are read a second time, as the reader takes them.
 */
final class Snapshots {
  /** The offsets to show of one partition, up to where it ended. All after that are shown. */
  final class Selection implements LongPredicate {
    private final long[] offsets;
    private final long end;

    private Selection(long[] offsets, long end) {
      this.offsets = offsets;
      this.end = end;
    }

    @Override
    public boolean test(long offset) {
      return offset >= end || Arrays.binarySearch(offsets, offset) >= 0;
    }

    /** The first offset to show at or after this one. */
    long firstFrom(long offset) {
      int found = Arrays.binarySearch(offsets, offset);
      int index = found >= 0 ? found : -found - 1;
      return index < offsets.length ? offsets[index] : Math.max(end, offset);
    }

    boolean isOverAt(long offset) {
      return offset >= end;
    }

    void release() {
      shared.snapshotKeysLeft.addAndGet(offsets.length);
    }
  }

  private static final long[] NONE = {};

  private final Broker broker;
  private final SharedStreams shared;
  private final History history;

  Snapshots(Broker broker, SharedStreams shared, History history) {
    this.broker = broker;
    this.shared = shared;
    this.history = history;
  }

  /** The caller releases each selection. The scan stops short once it is no longer wanted. */
  Future<Map<Integer, Selection>> select(
      Principal who, UUID topicId, Start start, BooleanSupplier isWanted) {
    return shared.snapshotTurns.run(
        broker.loop(), () -> new Scan(who, topicId, start, isWanted).begin());
  }

  private final class Scan {
    private final Principal who;
    private final UUID topicId;
    private final Start start;
    private final BooleanSupplier isWanted;
    private final NewestRecords newest = new NewestRecords();

    Scan(Principal who, UUID topicId, Start start, BooleanSupplier isWanted) {
      this.who = who;
      this.topicId = topicId;
      this.start = start;
      this.isWanted = isWanted;
    }

    Future<Map<Integer, Selection>> begin() {
      return new Pass(start.ends().keySet(), newest::note)
          .begin()
          .compose(
              unused ->
                  new Pass(
                          newest.partitionsWithTombstones().headSet(start.ends().lastKey()),
                          newest::noteAgain)
                      .begin())
          .compose(unused -> broker.loop().backgroundWorkers().run(this::finish));
    }

    /** On a worker. */
    private Map<Integer, Selection> finish() {
      Map<Integer, long[]> offsets = newest.offsets();
      if (shared.snapshotKeysLeft.addAndGet(-newest.size()) < 0) {
        shared.snapshotKeysLeft.addAndGet(newest.size());
        throw new Refusal(
            ErrorCode.REQUEST_TIMED_OUT, "This node is busy with other snapshots; try again");
      }
      Map<Integer, Selection> selections = new HashMap<>();
      start
          .ends()
          .forEach(
              (index, end) ->
                  selections.put(index, new Selection(offsets.getOrDefault(index, NONE), end)));
      return selections;
    }

    /**
     * Shows some partitions' records to a visitor, on workers. It reads each from its earliest,
     * wherever the reader starts, because any record may replace one in another partition.
     */
    private final class Pass {
      private final Queue<Integer> partitionsLeft;
      private final BiConsumer<Integer, Entry> visitor;
      private final Promise<Void> done = Promise.promise();

      Pass(Collection<Integer> partitions, BiConsumer<Integer, Entry> visitor) {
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
        scanFromStart(partition, end);
      }

      private void scanFromStart(PartitionId partition, long end) {
        Backoff.retry(broker.loop(), () -> broker.reads().status(who, partition))
            .onFailure(done::fail)
            .onSuccess(
                status ->
                    scan(
                        new Edition(partition, status.edition()),
                        status.bounds().startOffset(),
                        end));
      }

      private void scan(Edition edition, long offset, long end) {
        if (offset >= end || !isWanted.getAsBoolean()) {
          broker.loop().endOfTurn(this::nextPartition);
          return;
        }
        Backoff.retry(
                broker.loop(),
                () -> history.step(who, edition, offset, span -> show(span, offset, end)))
            .onSuccess(next -> scan(edition, next, end))
            .onFailure(
                failure -> {
                  if (Backoff.wasOvertaken(failure)) {
                    scanFromStart(edition.partition(), end);
                  } else {
                    done.fail(failure);
                  }
                });
      }

      /** On a worker. Returns where to go on. */
      private long show(Span span, long from, long end) {
        for (Entry entry : span.open()) {
          if (entry.offset() >= from && entry.offset() < end) {
            visitor.accept(span.partition().index(), entry);
          }
        }
        return span.next();
      }
    }
  }
}
