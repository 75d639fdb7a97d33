package dev.millrace.metadata;

import dev.millrace.bus.Request;
import dev.millrace.bus.Transport;
import dev.millrace.log.format.EpochEnd;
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
 */
public record ReplicaLogInfo(
    UUID incarnation,
    boolean intact,
    long startOffset,
    long validEndOffset,
    long endOffset,
    List<EpochEnd> epochs) {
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
        incarnation, intact, startOffset, validEndOffset, validEndOffset, kept);
  }

  /**
   * Whether this log has all that the other has, or has already deleted it, and either has more or
   * is the only one that is intact.
   */
  public boolean continues(ReplicaLogInfo other) {
    if (endOffset < other.endOffset
        || (endOffset == other.endOffset && (other.intact || !intact))) {
      return false;
    }
    if (other.epochs.isEmpty() || startOffset >= other.endOffset) {
      return true;
    }
    int lastEpoch = other.epochs.get(0).epoch();
    return epochs.stream()
        .anyMatch(end -> end.epoch() == lastEpoch && end.endOffset() >= other.endOffset);
  }
}
