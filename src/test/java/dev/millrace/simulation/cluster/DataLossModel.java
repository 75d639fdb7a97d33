package dev.millrace.simulation.cluster;

import dev.millrace.metadata.PartitionState;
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
public final class DataLossModel {
  /** {@code incarnations} is how many the node had begun by then. */
  private record Loss(int node, int incarnations, long fromOffset) {}

  /** Batches that were made unreadable on one replica. */
  public record Corruption(int node, List<StoredBatch> batches) {
    public long endOffset() {
      return batches.get(batches.size() - 1).nextOffset();
    }

    public boolean isAbsentFrom(StoredLog log) {
      return batches.stream().allMatch(log::holds);
    }
  }

  private final Set<Integer> holders = new TreeSet<>();
  private final Set<Loss> losses = new HashSet<>();
  private Corruption corruption;

  public void onLoss(SimulatedMachine machine, long fromOffset) {
    losses.add(new Loss(machine.id(), machine.incarnations().size(), fromOffset));
  }

  public void onCorruption(Corruption done) {
    corruption = done;
  }

  /** Null if there is none that has not healed. */
  public Corruption corruption() {
    return corruption;
  }

  /** Joining the in-sync set, a node vouches that it has made up for what its earlier runs lost. */
  void onJoined(int node, int incarnation) {
    losses.removeIf(loss -> loss.node() == node && loss.incarnations() <= incarnation);
  }

  void onPlacement(PartitionState partitionState, int quorum) {
    if (partitionState.isr().size() >= quorum) {
      holders.clear();
    }
    holders.addAll(partitionState.isr());
    holders.retainAll(partitionState.replicas());
  }

  /** An operator has given up on those that are away. */
  void clearHolders() {
    holders.clear();
  }

  int count() {
    return holders.size();
  }

  /** Below this offset, some keeper has lost nothing. */
  long intactUpTo() {
    return holders.stream().mapToLong(this::intactUpTo).max().orElse(Long.MAX_VALUE);
  }

  long intactUpTo(int node) {
    long upTo = corruption != null && corruption.node() == node ? 0 : Long.MAX_VALUE;
    for (Loss loss : losses) {
      upTo = loss.node() == node ? Math.min(upTo, loss.fromOffset()) : upTo;
    }
    return upTo;
  }
}
