package dev.millrace.metadata.controller;

import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataDelta;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.PartitionState.LeaderCandidates;
import dev.millrace.metadata.ReplicaLogInfo;
import dev.millrace.model.PartitionId;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Chooses a leader for a partition whose ISR is empty, from what {@link UncleanRecovery} has
 * learned of the replicas' logs. It waits for one eligible leader replica, or else for all the last
 * known eligible.
 */
final class UncleanRecoveryElection {
  private UncleanRecoveryElection() {}

  /**
   * The live replicas whose logs to compare, most recently in sync first. Empty if the partition
   * has a leader, or if a replica that may hold the only copy of committed records is still down.
   */
  static List<Integer> replicasToCompare(PartitionState state, Metadata metadata) {
    if (state.hasLeader()) {
      return List.of();
    }
    LeaderCandidates candidates = state.candidates();
    List<Integer> awaited =
        candidates.lastKnownEligible().isEmpty()
            ? state.replicas()
            : candidates.lastKnownEligible();
    boolean isSafe =
        candidates.eligible().isEmpty()
            ? awaited.stream().allMatch(metadata::isUp)
            : candidates.eligible().stream().anyMatch(metadata::isUp);
    return isSafe ? candidates.outOfSync().stream().filter(metadata::isUp).toList() : List.of();
  }

  /**
   * Elects the longest log that continues the most recent one. The newest epoch is no guide: a
   * replica can hold records of a late epoch that were never committed, in place of earlier ones
   * that were.
   */
  static void elect(
      MetadataDelta delta, PartitionId id, int leaderEpoch, Map<Integer, ReplicaLogInfo> logs) {
    PartitionState state = delta.partitionState(id);
    Map<Integer, ReplicaLogInfo> compared = new LinkedHashMap<>();
    for (int node : replicasToCompare(state, delta.withStalePartitionStates())) {
      ReplicaLogInfo log = logs.get(node);
      if (state.leaderEpoch() != leaderEpoch
          || log == null
          || !delta.withStalePartitionStates().isRegistered(node, log.incarnation())) {
        return;
      }
      compared.put(node, log);
    }
    List<Integer> damaged =
        compared.entrySet().stream()
            .filter(log -> !log.getValue().intact())
            .map(Map.Entry::getKey)
            .toList();
    PartitionChangeBuilder.change(delta, id, builder -> builder.markDamaged(damaged));
    if (!replicasToCompare(delta.partitionState(id), delta.withStalePartitionStates()).isEmpty()) {
      LeaderElection.elect(delta, id, bestReplica(compared, state.candidates()));
    }
  }

  /**
   * A corrupt log counts only up to the corruption if a replica that was in sync with it is intact.
   * Otherwise its full length counts, so that one corrupt batch does not discard all later records.
   */
  private static int bestReplica(Map<Integer, ReplicaLogInfo> logs, LeaderCandidates candidates) {
    boolean hasIntactPeer =
        Stream.concat(candidates.eligible().stream(), candidates.lastKnownEligible().stream())
            .map(logs::get)
            .anyMatch(log -> log != null && log.intact() && log.endOffset() > 0);
    int best = PartitionState.NO_LEADER;
    ReplicaLogInfo bestLog = null;
    for (Map.Entry<Integer, ReplicaLogInfo> each : logs.entrySet()) {
      ReplicaLogInfo log = hasIntactPeer ? each.getValue().validPrefix() : each.getValue();
      if (bestLog == null || log.continues(bestLog)) {
        best = each.getKey();
        bestLog = log;
      }
    }
    return best;
  }
}
