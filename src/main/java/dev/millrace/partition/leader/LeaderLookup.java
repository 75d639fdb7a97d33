package dev.millrace.partition.leader;

import dev.millrace.model.PartitionId;

/** Finds the leaders among one verticle's partitions. */
@FunctionalInterface
public interface LeaderLookup {
  /** Throws unless this node leads the partition in that epoch. A negative epoch matches any. */
  PartitionLeader requireLeader(PartitionId id, int leaderEpoch);
}
