package dev.millrace.group.common;

import dev.millrace.group.api.CommittedOffset;
import dev.millrace.group.api.GroupDescription;
import dev.millrace.group.api.GroupSummary;
import dev.millrace.group.api.MemberIdAndEpoch;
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
  /** Applies a group metadata or member record, in the same way live and while loading. */
  void apply(GroupKey key, @Nullable GroupValue value);

  /** Called after loading: every member gets a full session timeout. */
  void onLoaded();

  /** Pending members count too. */
  boolean isEmpty();

  /** Throws unless the member may commit for these partitions. */
  void validateOffsetCommit(MemberIdAndEpoch claim, List<PartitionId> partitions);

  /** The same, for a commit in a transaction. */
  default void validateTxnOffsetCommit(MemberIdAndEpoch claim, List<PartitionId> partitions) {
    validateOffsetCommit(claim, partitions);
  }

  /** Throws if a member fetches offsets with a stale epoch. */
  void validateOffsetFetch(MemberIdAndEpoch claim);

  /** Tests whether any member may be reading a topic. */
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

  /** Epochs and generations wrap around to 1, because 0 and below have meanings of their own. */
  static int nextEpoch(int epoch) {
    return epoch == Integer.MAX_VALUE ? 1 : epoch + 1;
  }
}
