package dev.millrace.metadata;

import dev.millrace.bus.Lane;
import dev.millrace.bus.Request;
import dev.millrace.log.EpochEnd;
import dev.millrace.model.PartitionId;
import java.util.List;
import java.util.UUID;

/**
 * Enough of one replica's log to compare it with another's.
 *
 * @param run of the node that told it
 * @param epochs where each leader epoch's records end, the newest first
 */
public record LogSummary(UUID run, long startOffset, long endOffset, List<EpochEnd> epochs) {
  /**
   * A replica answers only once it knows that the partition has no leader in this epoch, so that
   * its log cannot change any more.
   */
  public record Ask(PartitionId partition, int leaderEpoch) implements Request<LogSummary> {
    @Override
    public Lane lane() {
      return Lane.PEER;
    }
  }

  /** Whether this log has all that the other has, or has already deleted it, and more. */
  boolean continues(LogSummary other) {
    if (endOffset <= other.endOffset) {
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
