package dev.millrace.group.api;

import dev.millrace.bus.Request;
import dev.millrace.metadata.Topic;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Refusal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A question about one group, for the coordinator that its name picks. */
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
      throw new Refusal(
          ErrorCode.INVALID_GROUP_ID, "A group id has at most " + MAX_ID_LENGTH + " characters");
    }
  }

  /** Answered with the reason for each offset that was not stored. */
  record Commit(String groupId, Claim claim, List<CommittedOffset> offsets, long retentionMs)
      implements GroupRequest<List<Rejection>> {
    /** The {@code retentionMs} that leaves the matter to the broker. */
    public static final long USUAL_RETENTION = 0;
  }

  /** Answered with those that have an offset. Null asks for all. */
  record FetchOffsets(String groupId, Claim claim, @Nullable List<PartitionId> partitions)
      implements GroupRequest<List<CommittedOffset>> {}

  record DeleteOffsets(String groupId, List<PartitionId> partitions)
      implements GroupRequest<List<Rejection>> {}

  record Rejection(PartitionId partition, ErrorCode code) {}

  /** A static member may be named by its instance id alone, with "" as its member id. */
  record Leave(String groupId, String memberId, @Nullable String instanceId)
      implements GroupRequest<Void> {}

  record Describe(String groupId) implements GroupRequest<GroupDescription> {}

  record Delete(String groupId) implements GroupRequest<Void> {}
}
