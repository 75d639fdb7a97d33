package dev.millrace.partition.replica;

import dev.millrace.log.Log;
import dev.millrace.metadata.PartitionState;
import java.util.OptionalLong;

/**
 * Tracks whether a replica's log may be incomplete. It does no I/O. Damage alone does not make it
 * so, as long as the log knows which offsets and epochs to ask the other replicas for.
 */
public final class ReplicaIntegrity {
  private final int node;

  private final Log log;

  /** The leader epoch in which the log last went on after its leader's damage. */
  private int skippedInEpoch = -1;

  /**
   * The folder was missing, or an unreadable tail was cut, since the replica was last in the ISR.
   */
  private boolean mayHaveLostRecords;

  ReplicaIntegrity(int node, Log log, boolean isNewLog) {
    this.node = node;
    this.log = log;
    mayHaveLostRecords = isNewLog;
  }

  /**
   * Where to truncate a log that ends in damage which hides its epochs. No sound batch goes with
   * that, and the leader can then tell whether the logs agree. It is withheld while the replica is
   * in the ISR, because commits rely on its log.
   */
  public OptionalLong takeUnreadableTail(PartitionState state) {
    long offset = certainEndOffset();
    if (offset == log.endOffset()
        || state.isr().contains(node)
        || state.leaderEpoch() == skippedInEpoch) {
      return OptionalLong.empty();
    }
    mayHaveLostRecords = true;
    return OptionalLong.of(offset);
  }

  /** Whether the controller would be wrong to rely on this replica after a clean stop. */
  public boolean isIncompleteButInIsrOrElr(PartitionState state) {
    return !isIntact()
        && (state.isr().contains(node) || state.candidates().eligible().contains(node));
  }

  void onPartitionState(PartitionState state) {
    mayHaveLostRecords &= !state.isr().contains(node);
  }

  /** The log is about to end in damage that is its leader's too, and needs no cutting. */
  public void onSkip(PartitionState state) {
    skippedInEpoch = state.leaderEpoch();
  }

  /** Where the log ends, as far as it can be compared with another. */
  long certainEndOffset() {
    return log.damage().certainEndOffset(log.endOffset());
  }

  boolean isIntact() {
    return !mayHaveLostRecords && !log.damage().hidesEpochs();
  }
}
