package dev.millrace.partition.replica;

import dev.millrace.metadata.PartitionState;
import java.util.OptionalLong;

/** Tracks whether a replica's log may be corrupt, incomplete or stale. It does no I/O. */
public final class ReplicaIntegrity {
  private final int node;

  /** The lowest offset that is known to be unreadable. */
  private OptionalLong corruptOffset;

  /** The folder was missing, or corruption was truncated, since the replica was last in the ISR. */
  private boolean mayHaveLostRecords;

  /** Whether the log is known to be no older than the reassignment that is adding this replica. */
  private boolean restartedForReassignment;

  ReplicaIntegrity(int node, OptionalLong corruptOffset, boolean isNewLog) {
    this.node = node;
    this.corruptOffset = corruptOffset;
    mayHaveLostRecords = isNewLog;
  }

  /**
   * The offset to truncate to and fetch again from, given once. It is withheld while the replica is
   * in the ISR, because commits rely on its log.
   */
  public OptionalLong takeCorruptOffset(PartitionState state) {
    OptionalLong offset = state.isr().contains(node) ? OptionalLong.empty() : corruptOffset;
    if (offset.isPresent()) {
      corruptOffset = OptionalLong.empty();
      mayHaveLostRecords = true;
    }
    return offset;
  }

  /**
   * True once for each reassignment that adds this replica. Its log may date from before the
   * partition was reassigned away, after which tombstones and markers did not wait for it.
   */
  public boolean takeNewlyAdded(PartitionState state) {
    boolean isAdding = state.isAdding(node);
    boolean isNewlyAdded = isAdding && !restartedForReassignment;
    restartedForReassignment =
        isAdding || (restartedForReassignment && state.reassignment() != null);
    return isNewlyAdded;
  }

  /** Whether the controller would be wrong to rely on this replica after a clean stop. */
  public boolean isIncompleteButInIsrOrElr(PartitionState state) {
    return !isIntact()
        && (state.isr().contains(node) || state.candidates().eligible().contains(node));
  }

  void onPartitionState(PartitionState state) {
    mayHaveLostRecords &= !state.isr().contains(node);
  }

  void markCorrupt(long offset) {
    corruptOffset = OptionalLong.of(Math.min(offset, corruptOffset.orElse(offset)));
  }

  OptionalLong corruptOffset() {
    return corruptOffset;
  }

  boolean isIntact() {
    return !mayHaveLostRecords && corruptOffset.isEmpty();
  }
}
