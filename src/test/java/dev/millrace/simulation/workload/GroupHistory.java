package dev.millrace.simulation.workload;

import dev.millrace.group.api.GroupRequest;
import dev.millrace.metadata.Topic;
import dev.millrace.simulation.cluster.Coverage;
import dev.millrace.simulation.cluster.Invariant;
import dev.millrace.simulation.cluster.SimulatedCluster;
import dev.millrace.simulation.workload.PublishedRecords.PublishedRecord;
import java.util.Collection;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** What one group's members have been given, and the commits that they were acknowledged. */
final class GroupHistory {
  static final String GROUP_ID = "readers";

  private final SimulatedCluster cluster;
  private final Map<Integer, Long> acknowledged = new TreeMap<>();
  private final Set<PublishedRecord> delivered = new HashSet<>();
  private int firstCoordinatorEpoch = -1;

  GroupHistory(SimulatedCluster cluster) {
    this.cluster = cluster;
  }

  /** The highest offset whose commit has been acknowledged. No member ever commits a lower one. */
  long acknowledgedIn(int partition) {
    return acknowledged.getOrDefault(partition, 0L);
  }

  void onAcknowledged(int partition, long offset) {
    acknowledged.merge(partition, offset, Math::max);
    int epoch =
        cluster
            .raft
            .committed()
            .require(Topic.GROUPS)
            .partitions()
            .get(GroupRequest.partitionOf(GROUP_ID))
            .leaderEpoch();
    if (firstCoordinatorEpoch < 0) {
      firstCoordinatorEpoch = epoch;
    } else if (epoch != firstCoordinatorEpoch) {
      cluster.trace.cover(Coverage.COMMITTED_TO_A_NEW_COORDINATOR);
    }
  }

  void onDelivered(Collection<PublishedRecord> records) {
    delivered.addAll(records);
  }

  /** Once the group has read every partition through. */
  void requireNothingSkipped(PublishedRecords published) {
    for (int partition = 0; partition < published.partitionCount(); partition++) {
      for (PublishedRecord record : published.committedIn(partition).values()) {
        Invariant.A_GROUP_SKIPS_NO_RECORD.require(
            delivered.contains(record), () -> "no member got " + record);
      }
    }
  }
}
