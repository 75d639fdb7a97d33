package dev.millrace.partition.follower;

import dev.millrace.log.Log;
import dev.millrace.partition.api.ReplicaFetchRequest.FetchResult;
import dev.millrace.partition.replica.Replica;
import dev.millrace.partition.replica.ReplicaContext;
import dev.millrace.record.Batch;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Appends fetched batches to a follower's log, and adopts the leader's high watermark and log start
 * offset.
 */
final class FollowerAppender {
  private static final Logger LOG = LoggerFactory.getLogger(FollowerAppender.class);

  private FollowerAppender() {}

  static Future<Void> append(Replica replica, FetchResult.Records records, ReplicaContext context) {
    Log log = replica.log();
    List<ByteBuf> batches = validBatches(records.batches());
    if (batches.stream().mapToInt(ByteBuf::readableBytes).sum()
        != records.batches().readableBytes()) {
      LOG.warn("{}: a batch from the leader does not match its checksum", replica);
      return Future.failedFuture("damaged on the way");
    }

    long firstOffset = batches.isEmpty() ? Long.MAX_VALUE : Batch.of(batches.get(0)).baseOffset();
    return FollowerTruncator.truncateUnlessContinued(replica, records.logStartOffset(), firstOffset)
        .compose(unused -> write(replica, batches, context))
        .compose(
            unused -> {
              replica.advanceHighWatermark(Math.min(records.highWatermark(), log.endOffset()));
              replica.setMinCompactedOffset(records.minCompactedOffset());
              long start = Math.min(records.logStartOffset(), log.endOffset());
              return start > log.startOffset() ? log.deleteBefore(start) : Future.succeededFuture();
            });
  }

  private static Future<Void> write(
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
      context.reserve().onWriteFailed(replica.toString(), e);
      return Future.failedFuture(e);
    }
    replica.flushSoon();
    return Future.succeededFuture();
  }

  /** The batches up to the first that is corrupt. */
  private static List<ByteBuf> validBatches(ByteBuf bytes) {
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
