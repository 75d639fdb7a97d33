package dev.millrace.log.repair;

import dev.millrace.record.Batch;
import dev.millrace.record.BatchSequence;
import java.util.List;

/**
 * Asks another replica for batches that are damaged here. Replicas roll and compact differently, so
 * it goes by offset and epoch: two logs that both have an epoch agree up to the earlier of its two
 * ends.
 *
 * @param minOffset the first batch may begin before {@code offset}, but not before this
 * @param minEpoch no batch in the range is older
 * @param epoch the asking log has this epoch, and it does not end before {@code upToOffset}
 * @param isCompacted whether the asking log has carried out the markers of these batches, and so
 *     can take neither aborted records nor the transactional flag
 */
public record RepairRead(
    long minOffset,
    long offset,
    long upToOffset,
    int minEpoch,
    int epoch,
    boolean isCompacted,
    int maxBytes) {

  /** Whether the data has batches, and they are sound and fit into the range. */
  public boolean accepts(RepairData data) {
    List<Batch> batches = BatchSequence.split(data.batches(), minOffset, data.nextOffset());
    return batches != null
        && data.nextOffset() > offset
        && data.nextOffset() <= upToOffset
        && !batches.isEmpty()
        && batches.stream()
            .allMatch(batch -> batch.leaderEpoch() >= minEpoch && batch.leaderEpoch() <= epoch);
  }
}
