package dev.millrace.simulation;

import dev.millrace.metadata.Placement;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/**
 * Who answers for a partition's committed records, and what faults have taken from each. This alone
 * decides when a loss is excused, and it does not go by the controller's own lists.
 *
 * <p>The keepers are the replicas in sync, and those that have left since there were last enough in
 * sync to commit. When a leader is elected with nobody in sync, the records from some offset on are
 * excused only if a fault took that offset from every keeper. A kill takes nothing, and neither
 * does a power cut after a clean stop or from a topic with {@code flush.messages=1}.
 */
final class Keepers {
  /** {@code runs} is how many the node had begun by then. */
  private record Loss(int node, int runs, long fromOffset) {}

  /** Batches that were made unreadable on one replica. */
  record Damage(int node, List<StoredBatch> batches) {
    long endOffset() {
      return batches.get(batches.size() - 1).nextOffset();
    }

    boolean isAbsentFrom(StoredLog log) {
      return batches.stream().allMatch(log::holds);
    }
  }

  private final Set<Integer> nodes = new TreeSet<>();
  private final Set<Loss> losses = new HashSet<>();
  private Damage damage;

  void onLoss(Machine machine, long fromOffset) {
    losses.add(new Loss(machine.id(), machine.runs().size(), fromOffset));
  }

  void onDamage(Damage done) {
    damage = done;
  }

  /** Null if there is none that has not healed. */
  Damage damage() {
    return damage;
  }

  /** Joining the in-sync set, a node vouches that it has made up for what its earlier runs lost. */
  void onJoined(int node, int runNumber) {
    losses.removeIf(loss -> loss.node() == node && loss.runs() <= runNumber);
  }

  void onPlacement(Placement placement, int quorum) {
    if (placement.inSync().size() >= quorum) {
      nodes.clear();
    }
    nodes.addAll(placement.inSync());
    nodes.retainAll(placement.replicas());
  }

  /** An operator has given up on those that are away. */
  void dismiss() {
    nodes.clear();
  }

  int count() {
    return nodes.size();
  }

  /** Below this offset, some keeper has lost nothing. */
  long keptUpTo() {
    return nodes.stream().mapToLong(this::keptUpTo).max().orElse(Long.MAX_VALUE);
  }

  long keptUpTo(int node) {
    long upTo = damage != null && damage.node() == node ? 0 : Long.MAX_VALUE;
    for (Loss loss : losses) {
      upTo = loss.node() == node ? Math.min(upTo, loss.fromOffset()) : upTo;
    }
    return upTo;
  }
}
