package dev.millrace.partition;

import dev.millrace.log.EpochEnd;
import dev.millrace.log.Log;
import dev.millrace.partition.Replicate.Cargo;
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
final class Copying {
  private static final Logger LOG = LoggerFactory.getLogger(Copying.class);

  private Copying() {}

  /** Makes the log fit to be announced: without known damage, and flushed if the topic asks. */
  static Future<Void> prepare(Partition partition) {
    Log log = partition.log();
    OptionalLong damage = partition.takeDamage();
    if (damage.isPresent()) {
      LOG.warn("{} is damaged, and is copied anew from offset {}", partition, damage.getAsLong());
      return log.truncateTo(damage.getAsLong());
    }
    if (partition.takeOutdated()) {
      LOG.info("{} is moving to this node, and is copied from its start", partition);
      return log.restartAt(0);
    }
    return partition.safeEndOffset() < log.endOffset()
        ? partition.flush()
        : Future.succeededFuture();
  }

  static Future<Void> apply(Partition partition, Cargo cargo, Surroundings around) {
    if (cargo instanceof Cargo.Diverged diverged) {
      return truncate(partition, diverged);
    }
    Cargo.Records records = (Cargo.Records) cargo;
    Log log = partition.log();
    List<ByteBuf> batches = split(records.batches());
    if (batches.stream().mapToInt(ByteBuf::readableBytes).sum()
        != records.batches().readableBytes()) {
      LOG.warn("{}: a batch from the leader does not match its checksum", partition);
      return Future.failedFuture("damaged on the way");
    }
    // The leader's log can start inside a batch, which is then copied whole.
    long first = batches.isEmpty() ? Long.MAX_VALUE : Batch.of(batches.get(0)).baseOffset();
    boolean continues = records.startOffset() <= log.endOffset() && first >= log.endOffset();
    Future<Void> fitted =
        continues
            ? Future.succeededFuture()
            : log.restartAt(Math.min(first, records.startOffset()));
    return fitted
        .compose(unused -> append(partition, batches, around))
        .compose(
            unused -> {
              partition.raiseHighWatermark(Math.min(records.highWatermark(), log.endOffset()));
              partition.noteCompactedEverywhere(records.compactedEverywhere());
              long start = Math.min(records.startOffset(), log.endOffset());
              return start > log.startOffset() ? log.deleteBefore(start) : Future.succeededFuture();
            });
  }

  /**
   * By epoch, never by watermark: a follower's watermark lags, and cutting there would drop
   * committed records. The next announcement shows whether the logs agree now.
   */
  private static Future<Void> truncate(Partition partition, Cargo.Diverged leader) {
    Log log = partition.log();
    long ownEnd = log.endOfEpoch(leader.epoch()).map(EpochEnd::endOffset).orElse(log.endOffset());
    long offset = Math.min(leader.endOffset(), ownEnd);
    LOG.info(
        "{}: dropping offsets {} to {}, which the leader does not have",
        partition,
        offset,
        log.endOffset() - 1);
    return log.truncateTo(offset);
  }

  private static Future<Void> append(
      Partition partition, List<ByteBuf> batches, Surroundings around) {
    if (batches.isEmpty()) {
      return Future.succeededFuture();
    }
    if (around.reserve().isSpent() && !partition.topic().isInternal()) {
      return Future.failedFuture("the disk is full");
    }
    try {
      partition.log().append(batches, around.loop().nowMs());
    } catch (IOException e) {
      around.reserve().onWriteFailed(partition, e);
      return Future.failedFuture(e);
    }
    around.flusher().flushSoon(partition);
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
