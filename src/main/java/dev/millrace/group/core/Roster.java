package dev.millrace.group.core;

import dev.millrace.group.api.Claim;
import dev.millrace.group.api.CommittedOffset;
import dev.millrace.group.api.GroupDescription;
import dev.millrace.group.api.GroupSummary;
import dev.millrace.group.store.Key;
import dev.millrace.group.store.Value;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Refusal;
import java.util.List;
import java.util.UUID;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A group's members, under one of the protocols. */
public interface Roster {
  /** Takes in a head or member record, the same live and on loading. */
  void apply(Key key, @Nullable Value value);

  /** Loading is over: every member gets a full session. */
  void resume();

  /** Members that are about to join count too. */
  boolean isEmpty();

  /** Refuses a commit unless the claimant may make it now. */
  void checkCommit(Claim claim, List<PartitionId> partitions);

  /** The same, for a commit in a transaction. */
  default void checkTransactionalCommit(Claim claim, List<PartitionId> partitions) {
    checkCommit(claim, partitions);
  }

  /** Refuses to tell a member its offsets unless it is up to date. */
  void checkFetch(Claim claim);

  /** Tells the topics that a member may be reading. */
  Predicate<UUID> topicsInUse();

  void leave(String memberId, @Nullable String instanceId);

  GroupSummary summary();

  GroupDescription describe(List<CommittedOffset> offsets);

  static Refusal unknownMember(String memberId) {
    return new Refusal(ErrorCode.UNKNOWN_MEMBER_ID, "The group has no member '" + memberId + "'");
  }

  static Refusal fencedInstance(String instanceId) {
    return new Refusal(
        ErrorCode.FENCED_INSTANCE_ID,
        "Another member now has the group.instance.id '" + instanceId + "'");
  }

  /** Epochs and generations start again at 1, because 0 and below have meanings of their own. */
  static int epochAfter(int epoch) {
    return epoch == Integer.MAX_VALUE ? 1 : epoch + 1;
  }
}
