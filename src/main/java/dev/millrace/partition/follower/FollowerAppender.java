package dev.millrace.partition.follower;

import dev.millrace.log.Log;
import dev.millrace.model.MemoryPayload;
import dev.millrace.partition.api.ReplicaFetchResponse.FetchResult;
import dev.millrace.partition.replica.Replica;
import dev.millrace.partition.replica.ReplicaContext;
import dev.millrace.record.Batch;
import dev.millrace.record.BatchSequence;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Appends fetched batches to a follower's log, and adopts the leader's high watermark and log start
 * offset.
 */
final class FollowerAppender {
  private static final Logger LOG = LoggerFactory.getLogger(FollowerAppender.class);

  private FollowerAppender() {}

  /** The result is complete at once, unless the log's start has to move. */
  static Future<Void> append(Replica replica, FetchResult.Records records, ReplicaContext context) {
    Log log = replica.log();
    // Whatever comes from another node is in memory.
    ByteBuf bytes = ((MemoryPayload) records.batches()).bytes();
    List<ByteBuf> batches = split(bytes, records, log);
    if (batches == null || records.fromOffset() != log.endOffset()) {
      LOG.warn(
          "{}: the leader's batches from offset {} are damaged or do not continue the log, and are fetched again",
          replica,
          records.fromOffset());
      return Future.failedFuture("damaged on the way");
    }
    long firstOffset = batches.isEmpty() ? Long.MAX_VALUE : Batch.of(batches.get(0)).baseOffset();
    bytes.retain();
    return FollowerTruncator.truncateUnlessContinued(replica, records.logStartOffset(), firstOffset)
        .compose(unused -> write(replica, batches, context))
        .andThen(unused -> bytes.release())
        .compose(
            unused -> {
              replica.advanceHighWatermark(Math.min(records.highWatermark(), log.endOffset()));
              replica.setMinCompactedOffset(records.minCompactedOffset());
              long start = Math.min(records.logStartOffset(), log.endOffset());
              return start > log.startOffset() ? log.deleteBefore(start) : Future.succeededFuture();
            });
  }

  /** Goes on after the leader's damage. */
  static Future<Void> skip(Replica replica, FetchResult.Damaged damaged) {
    Log log = replica.log();
    if (damaged.fromOffset() != log.endOffset()) {
      return Future.failedFuture("not at the end of the log");
    }
    replica.integrity().onSkip(replica.partitionState());
    LOG.warn(
        "{} goes on after offsets {} to {}, which no live replica can read",
        replica,
        damaged.fromOffset(),
        damaged.nextOffset() - 1);
    return FollowerTruncator.truncateUnlessContinued(
            replica, damaged.logStartOffset(), Long.MAX_VALUE)
        .compose(
            unused -> log.skipTo(damaged.nextOffset(), damaged.epoch(), damaged.isEpochHidden()));
  }

  private static Future<Void> write(
      Replica replica, List<ByteBuf> batches, ReplicaContext context) {
    if (batches.isEmpty()) {
      return Future.succeededFuture();
    }
    if (context.reserve().isDiskFull() && !replica.topic().mayUseDiskReserve()) {
      return Future.failedFuture("the disk is full");
    }
    try {
      replica.log().append(batches, context.loop().nowMs());
    } catch (IOException e) {
      context.reserve().onWriteFailed(replica.toString(), e);
      return Future.failedFuture(e);
    }
    replica.flushSoon();
    return Future.succeededFuture();
  }

  /**
   * The batches, or null if any is damaged. Their checksums do not cover their offsets, and a
   * leader that truncates its file can zero bytes that it has already handed to the socket.
   */
  private static @Nullable List<ByteBuf> split(
      ByteBuf bytes, FetchResult.Records records, Log log) {
    long from = Math.max(records.fromOffset(), records.logStartOffset());
    // A log can start inside a batch, which is then sent whole.
    boolean mayBeginEarlier =
        bytes.isReadable() && (from == records.logStartOffset() || from == log.startOffset());
    List<Batch> batches =
        BatchSequence.split(bytes, mayBeginEarlier ? 0 : from, records.nextOffset());
    if (batches == null) {
      return null;
    }
    List<ByteBuf> slices = new ArrayList<>(batches.size());
    for (Batch batch : batches) {
      if (batch.nextOffset() <= from
          || (batch.leaderEpoch() != records.epoch()
              && records.epoch() != FetchResult.Records.SEVERAL_EPOCHS)) {
        return null;
      }
      slices.add(batch.slice());
    }
    return slices;
  }
}
