package dev.millrace.metadata;

import dev.millrace.metadata.ControllerRequest.ElectLeader;
import dev.millrace.metadata.ControllerRequest.ProposeInSync;
import dev.millrace.metadata.Placement.Fallback;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Refusal;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Who leads a partition, and who is in sync. */
final class Elections {
  private Elections() {}

  /**
   * The live replicas whose logs to compare, the one most lately in sync first. Empty if the
   * partition has a leader, or if a replica that may hold committed records alone is still away.
   */
  static List<Integer> candidates(Placement placement, Metadata metadata) {
    if (placement.hasLeader()) {
      return List.of();
    }
    Fallback fallback = placement.fallback();
    List<Integer> awaited =
        fallback.doubted().isEmpty() ? placement.replicas() : fallback.doubted();
    boolean isSafe =
        fallback.eligible().isEmpty()
            ? awaited.stream().allMatch(metadata::isUp)
            : fallback.eligible().stream().anyMatch(metadata::isUp);
    return isSafe ? fallback.former().stream().filter(metadata::isUp).toList() : List.of();
  }

  /**
   * Elects the longest log that continues the most recent one. The newest epoch is no guide: a
   * replica can hold records of a late epoch that were never committed, in place of earlier ones
   * that were.
   */
  static void electByLogs(
      Revision revision, PartitionId id, int leaderEpoch, Map<Integer, LogSummary> logs) {
    Placement placement = revision.placement(id);
    Map<Integer, LogSummary> compared = new LinkedHashMap<>();
    for (int node : candidates(placement, revision.members())) {
      LogSummary log = logs.get(node);
      if (placement.leaderEpoch() != leaderEpoch
          || log == null
          || !revision.members().isRunning(node, log.run())) {
        return;
      }
      compared.put(node, log);
    }
    List<Integer> harmed =
        compared.entrySet().stream()
            .filter(log -> !log.getValue().intact())
            .map(Map.Entry::getKey)
            .toList();
    revision.place(id, steps -> steps.doubt(harmed));
    if (!candidates(revision.placement(id), revision.members()).isEmpty()) {
      elect(revision, id, best(compared, placement.fallback()));
    }
  }

  /**
   * A damaged log counts only as far as it is sound if a replica that was in sync with it is
   * intact. Against one that fell behind it counts whole, or a hole would cost all that follows it.
   */
  private static int best(Map<Integer, LogSummary> logs, Fallback fallback) {
    boolean hasIntactPeer =
        Stream.concat(fallback.eligible().stream(), fallback.doubted().stream())
            .map(logs::get)
            .anyMatch(log -> log != null && log.intact() && log.endOffset() > 0);
    int best = Placement.NO_LEADER;
    LogSummary bestLog = null;
    for (Map.Entry<Integer, LogSummary> each : logs.entrySet()) {
      LogSummary log = hasIntactPeer ? each.getValue().soundPart() : each.getValue();
      if (bestLog == null || log.continues(bestLog)) {
        best = each.getKey();
        bestLog = log;
      }
    }
    return best;
  }

  /**
   * Every proposal for the current version makes a new version, granted or not. Until the leader
   * sees that, it cannot know whether a copy of its proposal is still on the way.
   */
  static void consider(Revision revision, ProposeInSync proposal) {
    Placement placement = revision.placement(proposal.partition());
    Set<Integer> others = new HashSet<>(placement.inSync());
    boolean resigns =
        others.remove(proposal.proposer()) && others.equals(proposal.inSync().keySet());
    if (placement.version() != proposal.version()
        || (placement.leader() != proposal.proposer() && !resigns)) {
      return;
    }
    boolean granted =
        !proposal.inSync().isEmpty()
            && placement.replicas().containsAll(proposal.inSync().keySet())
            && proposal.inSync().entrySet().stream()
                .allMatch(
                    member ->
                        revision.members().isUp(member.getKey())
                            && revision.members().isRunning(member.getKey(), member.getValue()));
    List<Integer> members =
        placement.replicas().stream().filter(proposal.inSync()::containsKey).toList();
    revision.place(
        proposal.partition(),
        steps -> {
          if (granted) {
            steps.inSync(members);
          }
          if (granted && resigns) {
            steps.forget(List.of(proposal.proposer())); // It does so when its log is bad.
          }
          steps.touch();
        });
  }

  static void onRequest(Revision revision, ElectLeader request) {
    Placement placement = revision.placement(request.partition());
    int preferred = placement.replicas().get(0);
    if (request.unclean() ? placement.hasLeader() : placement.leader() == preferred) {
      throw new Refusal(
          ErrorCode.ELECTION_NOT_NEEDED, "Node " + placement.leader() + " already leads");
    }
    if (request.unclean()) {
      electUncleanly(revision, request.partition(), placement);
    } else if (placement.inSync().contains(preferred)) {
      elect(revision, request.partition(), preferred);
    } else {
      throw new Refusal(
          ErrorCode.PREFERRED_LEADER_NOT_AVAILABLE, "Node " + preferred + " is not in sync");
    }
  }

  static void elect(Revision revision, PartitionId id, int node) {
    revision.place(id, steps -> steps.elect(node));
  }

  /** An operator gives up on the replicas that are away, and on whatever only they have. */
  private static void electUncleanly(Revision revision, PartitionId id, Placement placement) {
    int node =
        placement.fallback().former().stream()
            .filter(revision.members()::isUp)
            .findFirst()
            .orElseThrow(
                () -> new Refusal(ErrorCode.ELIGIBLE_LEADERS_NOT_AVAILABLE, "No replica is up"));
    revision.place(id, steps -> steps.forget(placement.replicas()).elect(node));
  }
}
