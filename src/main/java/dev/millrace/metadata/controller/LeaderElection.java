package dev.millrace.metadata.controller;

import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataDelta;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.PartitionState.LeaderCandidates;
import dev.millrace.metadata.ReplicaLogInfo;
import dev.millrace.metadata.controller.ControllerRequest.AlterPartition;
import dev.millrace.metadata.controller.ControllerRequest.ElectLeader;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Who leads a partition, and who is in sync. */
final class LeaderElection {
  private LeaderElection() {}

  /**
   * The live replicas whose logs to compare, most recently in sync first. Empty if the partition
   * has a leader, or if a replica that may hold the only copy of committed records is still down.
   */
  static List<Integer> candidates(PartitionState partitionState, Metadata metadata) {
    if (partitionState.hasLeader()) {
      return List.of();
    }
    LeaderCandidates leaderCandidates = partitionState.candidates();
    List<Integer> awaited =
        leaderCandidates.lastKnownEligible().isEmpty()
            ? partitionState.replicas()
            : leaderCandidates.lastKnownEligible();
    boolean isSafe =
        leaderCandidates.eligible().isEmpty()
            ? awaited.stream().allMatch(metadata::isUp)
            : leaderCandidates.eligible().stream().anyMatch(metadata::isUp);
    return isSafe
        ? leaderCandidates.outOfSync().stream().filter(metadata::isUp).toList()
        : List.of();
  }

  /**
   * Elects the longest log that continues the most recent one. The newest epoch is no guide: a
   * replica can hold records of a late epoch that were never committed, in place of earlier ones
   * that were.
   */
  static void electByLogs(
      MetadataDelta delta, PartitionId id, int leaderEpoch, Map<Integer, ReplicaLogInfo> logs) {
    PartitionState partitionState = delta.partitionState(id);
    Map<Integer, ReplicaLogInfo> compared = new LinkedHashMap<>();
    for (int node : candidates(partitionState, delta.withoutPendingPartitions())) {
      ReplicaLogInfo log = logs.get(node);
      if (partitionState.leaderEpoch() != leaderEpoch
          || log == null
          || !delta.withoutPendingPartitions().isRegistered(node, log.incarnation())) {
        return;
      }
      compared.put(node, log);
    }
    List<Integer> damaged =
        compared.entrySet().stream()
            .filter(log -> !log.getValue().intact())
            .map(Map.Entry::getKey)
            .toList();
    delta.changePartition(id, builder -> builder.markUncleanShutdown(damaged));
    if (!candidates(delta.partitionState(id), delta.withoutPendingPartitions()).isEmpty()) {
      elect(delta, id, best(compared, partitionState.candidates()));
    }
  }

  /**
   * A corrupt log counts only up to the corruption if a replica that was in sync with it is intact.
   * Against a replica that fell behind it counts whole, or one hole would cost all that follows it.
   */
  private static int best(Map<Integer, ReplicaLogInfo> logs, LeaderCandidates leaderCandidates) {
    boolean hasIntactPeer =
        Stream.concat(
                leaderCandidates.eligible().stream(), leaderCandidates.lastKnownEligible().stream())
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

  /**
   * Every proposal for the current partition epoch bumps that epoch, granted or not. Until the
   * leader sees the new epoch, it cannot know whether a copy of its proposal is still in flight.
   */
  static void alterPartition(MetadataDelta delta, AlterPartition proposal) {
    PartitionState partitionState = delta.partitionState(proposal.partition());
    Set<Integer> others = new HashSet<>(partitionState.isr());
    boolean resigns = others.remove(proposal.proposer()) && others.equals(proposal.isr().keySet());
    if (partitionState.partitionEpoch() != proposal.partitionEpoch()
        || (partitionState.leader() != proposal.proposer() && !resigns)) {
      return;
    }
    boolean granted =
        !proposal.isr().isEmpty()
            && partitionState.replicas().containsAll(proposal.isr().keySet())
            && proposal.isr().entrySet().stream()
                .allMatch(
                    member ->
                        delta.withoutPendingPartitions().isUp(member.getKey())
                            && delta
                                .withoutPendingPartitions()
                                .isRegistered(member.getKey(), member.getValue()));
    List<Integer> members =
        partitionState.replicas().stream().filter(proposal.isr()::containsKey).toList();
    delta.changePartition(
        proposal.partition(),
        builder -> {
          if (granted) {
            builder.isr(members);
          }
          if (granted && resigns) {
            builder.markLogLost(
                List.of(proposal.proposer())); // A replica resigns when its log has failed.
          }
          builder.bumpPartitionEpoch();
        });
  }

  static void onRequest(MetadataDelta delta, ElectLeader request) {
    PartitionState partitionState = delta.partitionState(request.partition());
    int preferred = partitionState.replicas().get(0);
    if (request.unclean() ? partitionState.hasLeader() : partitionState.leader() == preferred) {
      throw new BrokerException(
          ErrorCode.ELECTION_NOT_NEEDED, "Node " + partitionState.leader() + " already leads");
    }
    if (request.unclean()) {
      electUncleanly(delta, request.partition(), partitionState);
    } else if (partitionState.isr().contains(preferred)) {
      elect(delta, request.partition(), preferred);
    } else {
      throw new BrokerException(
          ErrorCode.PREFERRED_LEADER_NOT_AVAILABLE, "Node " + preferred + " is not in sync");
    }
  }

  static void elect(MetadataDelta delta, PartitionId id, int node) {
    delta.changePartition(id, builder -> builder.elect(node));
  }

  /** An operator gives up on the replicas that are down, and on the records that only they have. */
  private static void electUncleanly(
      MetadataDelta delta, PartitionId id, PartitionState partitionState) {
    int node =
        partitionState.candidates().outOfSync().stream()
            .filter(delta.withoutPendingPartitions()::isUp)
            .findFirst()
            .orElseThrow(
                () ->
                    new BrokerException(
                        ErrorCode.ELIGIBLE_LEADERS_NOT_AVAILABLE, "No replica is up"));
    delta.changePartition(
        id, builder -> builder.markLogLost(partitionState.replicas()).elect(node));
  }
}
