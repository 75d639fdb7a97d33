package dev.millrace.group.api;

import dev.millrace.bus.Transport;
import dev.millrace.group.api.GroupRequest.FetchOffsets;
import dev.millrace.group.api.GroupRequest.PartitionError;
import dev.millrace.model.PartitionId;
import dev.millrace.model.WireId;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The requests about offsets that are committed in transactions. */
public interface TxnOffsetRequest {
  /**
   * TxnOffsetCommit: keeps offsets pending until their transaction ends. The response has an error
   * for each offset that was not stored.
   *
   * @param claim from a Kafka member, as {@code webClaim} is from a WebSocket member; without
   *     either, the group does no fencing
   * @param verifiedPosition the position of the transaction log at which the transaction
   *     coordinator verified that the group is in the transaction
   */
  @WireId(310)
  record CommitTxnOffsets(
      String groupId,
      @Nullable MemberIdAndEpoch claim,
      @Nullable WebMemberClaim webClaim,
      long producerId,
      long verifiedPosition,
      List<CommittedOffset> offsets)
      implements GroupRequest<List<PartitionError>> {}

  /**
   * A transaction marker for a group. It does nothing unless its decision is later than that of the
   * producer's last marker.
   */
  @WireId(311)
  record CompleteTransaction(
      String groupId, long producerId, boolean commits, long decisionPosition)
      implements GroupRequest<Void> {
    @Override
    public Transport transport() {
      return Transport.PEER;
    }
  }

  /**
   * Like {@link FetchOffsets}, and also returns the partitions that have pending transactional
   * offsets.
   */
  @WireId(312)
  record FetchStableOffsets(
      String groupId, MemberIdAndEpoch claim, @Nullable List<PartitionId> partitions)
      implements GroupRequest<StableOffsets> {}

  record StableOffsets(List<CommittedOffset> offsets, Set<PartitionId> unstable) {}
}
