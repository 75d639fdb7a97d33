package dev.millrace.group.common;

import dev.millrace.group.api.CommittedOffset;
import dev.millrace.group.api.GroupDescription;
import dev.millrace.group.api.GroupSummary;
import dev.millrace.group.api.MemberClaim;
import dev.millrace.group.store.GroupKey;
import dev.millrace.group.store.GroupValue;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import java.util.List;
import java.util.UUID;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A group's members, under one of the protocols. */
public interface GroupMembership {
  /** Takes in a head or member record, the same live and on loading. */
  void apply(GroupKey key, @Nullable GroupValue value);

  /** Loading is over: every member gets a full session. */
  void onLoaded();

  /** Members that are about to join count too. */
  boolean isEmpty();

  /** Refuses a commit unless the claimant may make it now. */
  void validateOffsetCommit(MemberClaim claim, List<PartitionId> partitions);

  /** The same, for a commit in a transaction. */
  default void validateTxnOffsetCommit(MemberClaim claim, List<PartitionId> partitions) {
    validateOffsetCommit(claim, partitions);
  }

  /** Refuses to tell a member its offsets unless it is up to date. */
  void validateOffsetFetch(MemberClaim claim);

  /** Tells the topics that a member may be reading. */
  Predicate<UUID> topicsInUse();

  void leave(String memberId, @Nullable String instanceId);

  GroupSummary summary();

  GroupDescription describe(List<CommittedOffset> offsets);

  static BrokerException unknownMember(String memberId) {
    return new BrokerException(
        ErrorCode.UNKNOWN_MEMBER_ID, "The group has no member '" + memberId + "'");
  }

  static BrokerException fencedInstance(String instanceId) {
    return new BrokerException(
        ErrorCode.FENCED_INSTANCE_ID,
        "Another member now has the group.instance.id '" + instanceId + "'");
  }

  /** Epochs and generations start again at 1, because 0 and below have meanings of their own. */
  static int nextEpoch(int epoch) {
    return epoch == Integer.MAX_VALUE ? 1 : epoch + 1;
  }
}
