package dev.millrace.log.read;

import dev.millrace.log.format.LeaderEpochHistory;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.record.Batch;
import dev.millrace.record.BatchSequence;
import io.netty.buffer.ByteBuf;
import java.util.List;

/**
 * What a slice's bytes are checked against when they are copied, on any thread.
 *
 * @param isContiguous whether the batches are known to have no gaps between them
 * @param onDamage tells the log
 */
record SliceCheck(LeaderEpochHistory epochs, boolean isContiguous, Runnable onDamage) {
  static final SliceCheck NONE = new SliceCheck(LeaderEpochHistory.EMPTY, false, () -> {});

  /** The error is retriable, because the retry says whether another replica has the records. */
  void require(ByteBuf bytes, long fromOffset, long nextOffset) {
    if (!passes(bytes, fromOffset, nextOffset)) {
      onDamage.run();
      throw new BrokerException(
          ErrorCode.NOT_LEADER_OR_FOLLOWER,
          "The stored records from offset " + fromOffset + " have changed, and are being checked");
    }
  }

  private boolean passes(ByteBuf bytes, long fromOffset, long nextOffset) {
    List<Batch> batches = BatchSequence.split(bytes, fromOffset, nextOffset);
    if (batches == null) {
      return false;
    }
    long offset = fromOffset;
    for (Batch batch : batches) {
      if (!epochs.agreesWith(batch) || (isContiguous && batch.baseOffset() != offset)) {
        return false;
      }
      offset = batch.nextOffset();
    }
    return true;
  }
}
