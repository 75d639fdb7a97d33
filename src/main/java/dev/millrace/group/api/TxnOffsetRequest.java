package dev.millrace.group.api;

import dev.millrace.bus.Transport;
import dev.millrace.group.api.GroupRequest.FetchOffsets;
import dev.millrace.group.api.GroupRequest.PartitionError;
import dev.millrace.model.PartitionId;
import dev.millrace.model.WireId;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The calls about offsets that are committed in transactions. */
public interface TxnOffsetRequest {
  /**
   * Holds offsets until their transaction ends. Answered with the reason for each that is not held.
   *
   * @param claim from a Kafka member, as {@code webClaim} is from a web member; anybody else is not
   *     fenced by the group
   * @param verifiedPosition the position in its log at which the transaction's coordinator vouched
   *     for this
   */
  @WireId(310)
  record CommitTxnOffsets(
      String groupId,
      @Nullable MemberClaim claim,
      @Nullable WebMemberClaim webClaim,
      long producerId,
      long verifiedPosition,
      List<CommittedOffset> offsets)
      implements GroupRequest<List<PartitionError>> {}

  /** A group's marker. One whose decision is not above the producer's last does nothing. */
  @WireId(311)
  record CompleteTransaction(
      String groupId, long producerId, boolean commits, long decisionPosition)
      implements GroupRequest<Void> {
    @Override
    public Transport transport() {
      return Transport.PEER;
    }
  }

  /** Like {@link FetchOffsets}, and also tells which of them a transaction may yet change. */
  @WireId(312)
  record FetchStableOffsets(
      String groupId, MemberClaim claim, @Nullable List<PartitionId> partitions)
      implements GroupRequest<StableOffsets> {}

  record StableOffsets(List<CommittedOffset> offsets, Set<PartitionId> unstable) {}
}
