package dev.millrace.stream;

import dev.millrace.broker.Broker;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Principal;
import dev.millrace.model.Refusal;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import java.util.function.LongPredicate;

/**
 * Finds the offset of each key's newest record. A scan holds a digest of each key in one partition,
 * and leaves only the offsets behind: the records are read a second time, as the reader takes them.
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

  private record Digest(long high, long low) {}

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
    private final Queue<Integer> partitionsLeft;
    private final Map<Integer, Selection> selections = new HashMap<>();
    private final Map<Digest, Long> newest = new HashMap<>();
    private final Promise<Map<Integer, Selection>> result = Promise.promise();
    private int keysInEarlierPartitions;

    Scan(Principal who, UUID topicId, Start start, BooleanSupplier isWanted) {
      this.who = who;
      this.topicId = topicId;
      this.start = start;
      this.isWanted = isWanted;
      partitionsLeft = new ArrayDeque<>(start.offsets().keySet());
    }

    Future<Map<Integer, Selection>> begin() {
      nextPartition();
      return result.future();
    }

    private void nextPartition() {
      Integer index = partitionsLeft.poll();
      if (index == null || !isWanted.getAsBoolean()) {
        result.complete(selections);
      } else {
        scan(
            new PartitionId(topicId, index),
            Objects.requireNonNull(start.offsets().get(index)),
            Objects.requireNonNull(start.ends().get(index)));
      }
    }

    private void scan(PartitionId partition, long offset, long end) {
      if (offset >= end || !isWanted.getAsBoolean()) {
        broker
            .loop()
            .backgroundWorkers()
            .run(() -> finish(partition, end))
            .onComplete(unused -> nextPartition(), this::fail);
        return;
      }
      Backoff.retry(
              broker.loop(),
              () -> history.step(who, partition, offset, span -> note(span, offset, end)))
          .recover(
              failure ->
                  Backoff.wasOvertaken(failure)
                      ? broker
                          .reads()
                          .status(who, partition)
                          .map(status -> status.bounds().startOffset())
                      : Future.failedFuture(failure))
          .onComplete(next -> scan(partition, next, end), this::fail);
    }

    /** On a worker. Returns where to go on. */
    private long note(Span span, long from, long end) {
      MessageDigest sha256 = sha256();
      for (Entry entry : span.open()) {
        byte[] key = entry.message().key();
        if (key != null && entry.offset() >= from && entry.offset() < end) {
          ByteBuffer hash = ByteBuffer.wrap(sha256.digest(key));
          var digest = new Digest(hash.getLong(), hash.getLong());
          if (entry.message().value() == null) {
            newest.remove(digest);
          } else {
            newest.put(digest, entry.offset());
          }
        }
      }
      if (keysInEarlierPartitions + newest.size() > Streams.MAX_SNAPSHOT_KEYS) {
        throw new Refusal(
            ErrorCode.MESSAGE_TOO_LARGE,
            "A snapshot can have at most "
                + Streams.MAX_SNAPSHOT_KEYS
                + " keys, and this topic has more");
      }
      return span.next();
    }

    /** On a worker. */
    private Selection finish(PartitionId partition, long end) {
      var selection =
          new Selection(newest.values().stream().mapToLong(at -> at).sorted().toArray(), end);
      selections.put(partition.index(), selection);
      keysInEarlierPartitions += newest.size();
      if (shared.snapshotKeysLeft.addAndGet(-newest.size()) < 0) {
        throw new Refusal(
            ErrorCode.REQUEST_TIMED_OUT, "This node is busy with other snapshots; try again");
      }
      newest.clear();
      return selection;
    }

    private void fail(Throwable why) {
      selections.values().forEach(Selection::release);
      result.fail(why);
    }
  }

  private static MessageDigest sha256() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException everyJavaHasIt) {
      throw new IllegalStateException(everyJavaHasIt);
    }
  }
}
