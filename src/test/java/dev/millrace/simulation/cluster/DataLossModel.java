package dev.millrace.simulation.cluster;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/**
 * Which replicas must hold a partition's committed records, and what faults have taken from each.
 * This alone decides when a loss is excused, and it does not go by the controller's own lists.
 *
 * <p>The holders are the in-sync replicas, and those that have left the ISR since it was last large
 * enough to commit. When a leader is elected with an empty ISR, the records from some offset on are
 * excused only if a fault took that offset from every holder. A kill takes nothing, and neither
 * does a power cut after a clean shutdown or from a topic that syncs every write.
 */
public final class DataLossModel {
  /** {@code incarnations} is how many times the node had started by then. */
  private record Loss(int node, int incarnations, long fromOffset) {}

  /**
   * Batches that were made unreadable on one replica.
   *
   * @param resumeOffset where reading can go on. That is past the batches if a power cut had torn
   *     the end off a segment that then went missing: nothing shows where that segment ended
   */
  public record Corruption(int node, List<StoredBatch> batches, long resumeOffset) {
    public long endOffset() {
      return batches.get(batches.size() - 1).nextOffset();
    }

    public boolean isAbsentFrom(StoredLog log) {
      return batches.stream().allMatch(log::holds);
    }
  }

  private final Set<Integer> holders = new TreeSet<>();
  private final Set<Loss> losses = new HashSet<>();
  private final Set<StoredBatch> everDamaged = new HashSet<>();
  private Corruption corruption;

  public void onLoss(SimulatedMachine machine, long fromOffset) {
    losses.add(new Loss(machine.id(), machine.incarnations().size(), fromOffset));
  }

  public void onCorruption(Corruption done) {
    corruption = done;
    if (done != null) {
      everDamaged.addAll(done.batches());
    }
  }

  /** Any replica may lack this batch for a while, since a follower can go on after damage. */
  public void onDamaged(StoredBatch batch) {
    everDamaged.add(batch);
  }

  boolean hasHadDamage() {
    return !everDamaged.isEmpty();
  }

  boolean wasDamaged(StoredBatch batch) {
    return everDamaged.contains(batch);
  }

  /** Null if there is no corruption that has not been repaired. */
  public Corruption corruption() {
    return corruption;
  }

  /** A node that joins the ISR claims to have fetched again what its earlier incarnations lost. */
  void onJoined(int node, int incarnation) {
    losses.removeIf(loss -> loss.node() == node && loss.incarnations() <= incarnation);
  }

  void onIsr(List<Integer> isr, List<Integer> replicas, int quorum) {
    if (isr.size() >= quorum) {
      holders.clear();
    }
    holders.addAll(isr);
    holders.retainAll(replicas);
  }

  /** An operator has given up on the replicas that are down. */
  void clearHolders() {
    holders.clear();
  }

  int count() {
    return holders.size();
  }

  /** Below this offset, some holder has lost nothing. */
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
