package dev.millrace.partition.leader;

import dev.millrace.metadata.PartitionState;
import dev.millrace.partition.replica.Replica;
import dev.millrace.partition.replica.ReplicaContext;
import dev.millrace.record.Batch;
import dev.millrace.record.BatchBuilder;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes a leader's log past the offsets that lost records may have had, with batches that have no
 * records. A consumer that stood among those offsets then reads on to the first new record. Had the
 * log's start been moved instead, it would be out of range, and might reset to the end.
 */
final class OffsetSkipper {
  private static final Logger LOG = LoggerFactory.getLogger(OffsetSkipper.class);

  private OffsetSkipper() {}

  /** Fills the log up to {@link PartitionState#resumeOffset}, and returns whether it could. */
  static boolean skip(Replica replica, ReplicaContext context) {
    PartitionState state = replica.partitionState();
    long from = replica.log().endOffset();
    List<ByteBuf> batches = new ArrayList<>();
    for (long offset = from; offset < state.resumeOffset(); offset += Integer.MAX_VALUE) {
      ByteBuf batch =
          BatchBuilder.empty((int) Math.min(state.resumeOffset() - offset, Integer.MAX_VALUE));
      Batch.of(batch).assignOffset(offset, state.leaderEpoch());
      batches.add(batch);
    }
    try {
      replica.log().append(batches, context.loop().nowMs());
    } catch (IOException e) {
      context.reserve().onWriteFailed(replica.toString(), e);
      return false;
    }
    LOG.warn(
        "{} may have lost records from offset {} on. It goes on at offset {}, so that none is used twice",
        replica,
        from,
        state.resumeOffset());
    replica.flushSoon();
    return true;
  }
}
