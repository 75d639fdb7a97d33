package dev.millrace.group.api;

import dev.millrace.bus.Request;
import dev.millrace.metadata.Topic;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.WireId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A request about one group, for the coordinator that the group id maps to. */
public interface GroupRequest<R> extends Request<R> {
  int MAX_ID_LENGTH = 1024;

  /** Groups whose names start with this hold the positions of pipes, which never expire. */
  String PIPE_PREFIX = "millrace-pipe.";

  String groupId();

  /** The partition of the coordinator's log that holds the group. This can never change. */
  static int partitionOf(String groupId) {
    return Math.floorMod(groupId.hashCode(), Topic.GROUPS_PARTITIONS);
  }

  static void checkIdLength(String groupId) {
    if (groupId.length() > MAX_ID_LENGTH) {
      throw new BrokerException(
          ErrorCode.INVALID_GROUP_ID, "A group id has at most " + MAX_ID_LENGTH + " characters");
    }
  }

  /** The response has an error for each offset that was not stored. */
  @WireId(304)
  record CommitOffsets(
      String groupId, MemberIdAndEpoch claim, List<CommittedOffset> offsets, long retentionMs)
      implements GroupRequest<List<PartitionError>> {
    /** The {@code retentionMs} that selects the broker's setting. */
    public static final long DEFAULT_RETENTION = 0;
  }

  /** The response lists the partitions that have an offset. Null fetches all. */
  @WireId(305)
  record FetchOffsets(
      String groupId, MemberIdAndEpoch claim, @Nullable List<PartitionId> partitions)
      implements GroupRequest<List<CommittedOffset>> {}

  @WireId(306)
  record DeleteOffsets(String groupId, List<PartitionId> partitions)
      implements GroupRequest<List<PartitionError>> {}

  record PartitionError(PartitionId partition, ErrorCode code) {}

  /** A static member may be named by its instance id alone, with "" as its member id. */
  @WireId(307)
  record LeaveGroup(String groupId, String memberId, @Nullable String instanceId)
      implements GroupRequest<Void> {}

  @WireId(308)
  record DescribeGroup(String groupId) implements GroupRequest<GroupDescription> {}

  @WireId(309)
  record DeleteGroup(String groupId) implements GroupRequest<Void> {}
}
