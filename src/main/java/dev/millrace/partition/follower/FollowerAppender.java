package dev.millrace.partition.follower;

import dev.millrace.log.Log;
import dev.millrace.log.format.EpochEnd;
import dev.millrace.partition.api.ReplicaFetchRequest.FetchResult;
import dev.millrace.partition.replica.Replica;
import dev.millrace.partition.replica.ReplicaContext;
import dev.millrace.record.Batch;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a follower does to its log, to make it the same as its leader's. */
final class FollowerAppender {
  private static final Logger LOG = LoggerFactory.getLogger(FollowerAppender.class);

  private FollowerAppender() {}

  /** Makes the log fit to be announced: without known damage, and flushed if the topic asks. */
  static Future<Void> prepare(Replica replica) {
    Log log = replica.log();
    OptionalLong corruptOffset = replica.takeCorruptOffset();
    if (corruptOffset.isPresent()) {
      LOG.warn(
          "{} is damaged, and is copied anew from offset {}", replica, corruptOffset.getAsLong());
      return log.truncateTo(corruptOffset.getAsLong());
    }
    if (replica.takeStale()) {
      LOG.info("{} is moving to this node, and is copied from its start", replica);
      return log.restartAt(0);
    }
    return replica.durableEndOffset() < log.endOffset()
        ? replica.flush()
        : Future.succeededFuture();
  }

  static Future<Void> apply(Replica replica, FetchResult result, ReplicaContext context) {
    if (result instanceof FetchResult.DivergingEpoch diverged) {
      return truncate(replica, diverged);
    }
    FetchResult.Records records = (FetchResult.Records) result;
    Log log = replica.log();
    List<ByteBuf> batches = split(records.batches());
    if (batches.stream().mapToInt(ByteBuf::readableBytes).sum()
        != records.batches().readableBytes()) {
      LOG.warn("{}: a batch from the leader does not match its checksum", replica);
      return Future.failedFuture("damaged on the way");
    }
    // The leader's log can start inside a batch, which is then copied whole.
    long first = batches.isEmpty() ? Long.MAX_VALUE : Batch.of(batches.get(0)).baseOffset();
    boolean continues = records.logStartOffset() <= log.endOffset() && first >= log.endOffset();
    Future<Void> fitted =
        continues
            ? Future.succeededFuture()
            : log.restartAt(Math.min(first, records.logStartOffset()));
    return fitted
        .compose(unused -> append(replica, batches, context))
        .compose(
            unused -> {
              replica.advanceHighWatermark(Math.min(records.highWatermark(), log.endOffset()));
              replica.setMinCompactedOffset(records.minCompactedOffset());
              long start = Math.min(records.logStartOffset(), log.endOffset());
              return start > log.startOffset() ? log.deleteBefore(start) : Future.succeededFuture();
            });
  }

  /**
   * By epoch, never by watermark: a follower's watermark lags, and cutting there would drop
   * committed records. The next announcement shows whether the logs agree now.
   */
  private static Future<Void> truncate(Replica replica, FetchResult.DivergingEpoch leader) {
    Log log = replica.log();
    long ownEnd = log.endOfEpoch(leader.epoch()).map(EpochEnd::endOffset).orElse(log.endOffset());
    long offset = Math.min(leader.endOffset(), ownEnd);
    LOG.info(
        "{}: dropping offsets {} to {}, which the leader does not have",
        replica,
        offset,
        log.endOffset() - 1);
    return log.truncateTo(offset);
  }

  private static Future<Void> append(
      Replica replica, List<ByteBuf> batches, ReplicaContext context) {
    if (batches.isEmpty()) {
      return Future.succeededFuture();
    }
    if (context.reserve().isDiskFull() && !replica.topic().isInternal()) {
      return Future.failedFuture("the disk is full");
    }
    try {
      replica.log().append(batches, context.loop().nowMs());
    } catch (IOException e) {
      context.reserve().onWriteFailed(replica, e);
      return Future.failedFuture(e);
    }
    context.flushScheduler().flushSoon(replica);
    return Future.succeededFuture();
  }

  /** The batches up to the first that is not sound. */
  private static List<ByteBuf> split(ByteBuf bytes) {
    ByteBuf rest = bytes.slice();
    List<ByteBuf> batches = new ArrayList<>();
    while (rest.isReadable(Batch.HEADER_BYTES)) {
      Batch batch = Batch.of(rest);
      if (batch.size() < Batch.HEADER_BYTES
          || !rest.isReadable(batch.size())
          || !batch.checksumMatches()) {
        break;
      }
      batches.add(rest.readSlice(batch.size()));
    }
    return batches;
  }
}
