package dev.millrace.metadata;

import dev.millrace.metadata.Beat.Phase;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Supplier;

/** What the controller does unasked, to bring the cluster to where it should be. */
final class Upkeep {
  /** How long a node must have been up before it gets its partitions back. */
  private static final long SETTLE_MS = 5000;

  private final TopicRules topics;
  private final Supplier<UUID> newIds;
  private final int configuredNodes;
  private final Map<Integer, Long> upSinceMs = new HashMap<>();

  Upkeep(TopicRules topics, Supplier<UUID> newIds, int configuredNodes) {
    this.topics = topics;
    this.newIds = newIds;
    this.configuredNodes = configuredNodes;
  }

  /** Returns false if it had to wait for word of some node. */
  boolean review(Revision revision, Map<Integer, Beat> alive, Set<Integer> gone, long nowMs) {
    if (!revision.members().isFormed()) {
      revision.apply(new Change.ClusterFormed(newIds.get()));
    }
    if (!Membership.review(revision, alive, gone)) {
      return false;
    }
    List<Integer> up = revision.members().upNodes();
    upSinceMs.keySet().retainAll(up);
    up.forEach(node -> upSinceMs.putIfAbsent(node, nowMs));
    keepCoordinatorLogs(revision, alive);
    Moves.drainLeavers(revision);
    restoreLeaders(revision, nowMs);
    return true;
  }

  Topic openTransactionsLog(Revision revision) {
    Topic log = revision.metadata().find(Topic.TRANSACTIONS);
    if (log != null) {
      return log;
    }
    int replicas = logReplicas(revision.metadata());
    if (replicas < Math.min(2, configuredNodes)) {
      throw new Refusal(
          ErrorCode.COORDINATOR_NOT_AVAILABLE, "Too few nodes are up to keep transactions safe");
    }
    log =
        topics.createCoordinatorLog(
            revision, Topic.TRANSACTIONS, Topic.TRANSACTIONS_PARTITIONS, replicas);
    // An only copy that lost its end would forget open transactions, and give out old epochs again.
    if (replicas == 1) {
      var flushed = SettingChange.set(TopicSetting.FLUSH_MESSAGES.key(), "1");
      revision.apply(new Change.SettingsChanged(log.id(), log.settings().with(List.of(flushed))));
    }
    return revision.metadata().require(log.id());
  }

  private static int logReplicas(Metadata metadata) {
    long staying = metadata.members().stream().filter(m -> !m.fenced() && !m.leaving()).count();
    return (int) Math.min(Metadata.USUAL_REPLICAS, staying);
  }

  private void keepCoordinatorLogs(Revision revision, Map<Integer, Beat> alive) {
    Metadata metadata = revision.metadata();
    int replicas = logReplicas(metadata);
    Topic transactions = metadata.find(Topic.TRANSACTIONS);
    if (transactions != null) {
      Moves.grow(revision, transactions, replicas);
    }
    Topic groups = metadata.find(Topic.GROUPS);
    if (groups != null) {
      Moves.grow(revision, groups, replicas);
    } else if (replicas == Metadata.USUAL_REPLICAS
        // Nodes that are nearly there are waited for, which saves moving replicas to them.
        || (replicas >= Math.min(2, configuredNodes)
            && alive.values().stream().noneMatch(beat -> beat.phase() == Phase.STARTING))) {
      topics.createCoordinatorLog(revision, Topic.GROUPS, Topic.GROUPS_PARTITIONS, replicas);
    }
  }

  private void restoreLeaders(Revision revision, long nowMs) {
    Metadata metadata = revision.metadata();
    metadata.forEachPartition(
        (id, placement) -> {
          int preferred = placement.replicas().get(0);
          if (placement.leader() == preferred) {
            return;
          }
          boolean hasSettled = nowMs - upSinceMs.getOrDefault(preferred, nowMs) >= SETTLE_MS;
          // With one replica there are no logs to compare.
          boolean isAlone = placement.replicas().size() == 1 && metadata.isUp(preferred);
          if (isAlone || (hasSettled && placement.inSync().contains(preferred))) {
            Elections.elect(revision, id, preferred);
          }
        });
  }
}
