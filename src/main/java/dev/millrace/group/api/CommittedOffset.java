package dev.millrace.group.api;

import dev.millrace.model.PartitionId;

/** The next offset that a group will read. The leader epoch is -1 if the client gave none. */
public record CommittedOffset(
    PartitionId partition, long offset, int leaderEpoch, String metadata) {
  public static CommittedOffset plain(PartitionId partition, long offset) {
    return new CommittedOffset(partition, offset, -1, "");
  }
}
