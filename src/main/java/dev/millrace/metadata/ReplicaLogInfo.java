package dev.millrace.metadata;

import dev.millrace.bus.Request;
import dev.millrace.bus.Transport;
import dev.millrace.log.format.EpochEnd;
import dev.millrace.metadata.progress.ReplicaMark;
import dev.millrace.model.PartitionId;
import dev.millrace.model.WireId;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/**
 * Enough about one replica's log to compare it with another's in an unclean recovery.
 *
 * @param incarnation of the node that responded
 * @param intact false if the replica knows that it may lack records that it once had
 * @param validEndOffset where known corruption begins, or else the log end offset
 * @param epochs where each leader epoch's records end, the newest first
 * @param mark how far the replica has come, which may be further than its log now reaches
 */
public record ReplicaLogInfo(
    UUID incarnation,
    boolean intact,
    long startOffset,
    long validEndOffset,
    long endOffset,
    List<EpochEnd> epochs,
    ReplicaMark mark) {
  /** Logs that differ further back than this are not compared, and the more recent one wins. */
  public static final int MAX_EPOCHS = 100;

  /**
   * A replica responds only once it knows that the partition has no leader in this epoch, so that
   * its log cannot change any more.
   */
  @WireId(217)
  public record Query(PartitionId partition, int leaderEpoch) implements Request<ReplicaLogInfo> {
    @Override
    public Transport transport() {
      return Transport.PEER;
    }
  }

  public ReplicaLogInfo validPrefix() {
    List<EpochEnd> kept = new ArrayList<>();
    for (EpochEnd end : epochs) {
      if (end.endOffset() >= validEndOffset) {
        kept.clear(); // The newer epochs begin past the valid prefix.
      }
      kept.add(new EpochEnd(end.epoch(), Math.min(end.endOffset(), validEndOffset)));
    }
    return new ReplicaLogInfo(
        incarnation, intact, startOffset, validEndOffset, validEndOffset, kept, mark);
  }

  /** Whether this log {@link #covers} the other, and has more or is the only one that is intact. */
  public boolean continues(ReplicaLogInfo other) {
    return covers(other) && (endOffset > other.endOffset || (intact && !other.intact));
  }

  /** Whether this log has all that the other has, or has already deleted it. */
  public boolean covers(ReplicaLogInfo other) {
    return other.epochs.isEmpty()
        ? endOffset >= other.endOffset
        : reaches(other.endOffset, other.epochs.get(0).epoch());
  }

  /** Whether this log has the records below the mark, or has already deleted them. */
  public boolean holds(ReplicaMark other) {
    boolean isComparable =
        other.epoch() != ReplicaMark.UNKNOWN_EPOCH
            && (epochs.size() < MAX_EPOCHS || other.epoch() >= epochs.get(MAX_EPOCHS - 1).epoch());
    return isComparable ? reaches(other.offset(), other.epoch()) : endOffset >= other.offset();
  }

  /** How far this log is known to have the records below the mark. */
  public long heldBelow(ReplicaMark other) {
    // If the mark's epoch ends early here, the log is the same up to there.
    return holds(other)
        ? other.offset()
        : epochs.stream()
            .filter(end -> end.epoch() == other.epoch())
            .mapToLong(EpochEnd::endOffset)
            .max()
            .orElse(0);
  }

  public boolean hasLostRecords() {
    return mark.isIncomplete() || !holds(mark);
  }

  private boolean reaches(long offset, int epoch) {
    return startOffset >= offset
        || epochs.stream().anyMatch(end -> end.epoch() == epoch && end.endOffset() >= offset);
  }
}
