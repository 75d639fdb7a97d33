package dev.millrace.group.api;

import dev.millrace.bus.Lane;
import dev.millrace.group.api.GroupRequest.FetchOffsets;
import dev.millrace.group.api.GroupRequest.Rejection;
import dev.millrace.model.PartitionId;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The calls about offsets that are committed in transactions. */
public interface TransactionalOffsets {
  /**
   * Holds offsets until their transaction ends. Answered with the reason for each that is not held.
   *
   * @param claim from a Kafka member, as {@code webClaim} is from a web member; anybody else is not
   *     fenced by the group
   * @param voucher the position in its log at which the transaction's coordinator vouched for this
   */
  record Stage(
      String groupId,
      @Nullable Claim claim,
      @Nullable WebClaim webClaim,
      long producerId,
      long voucher,
      List<CommittedOffset> offsets)
      implements GroupRequest<List<Rejection>> {}

  /** A group's marker. One whose decision is not above the producer's last does nothing. */
  record Settle(String groupId, long producerId, boolean commits, long decision)
      implements GroupRequest<Void> {
    @Override
    public Lane lane() {
      return Lane.PEER;
    }
  }

  /** Like {@link FetchOffsets}, and also tells which of them a transaction may yet change. */
  record FetchStable(String groupId, Claim claim, @Nullable List<PartitionId> partitions)
      implements GroupRequest<Stable> {}

  record Stable(List<CommittedOffset> offsets, Set<PartitionId> unstable) {}
}
