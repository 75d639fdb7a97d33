package dev.millrace.metadata.controller;

import static dev.millrace.metadata.PartitionState.NO_LEADER;

import dev.millrace.metadata.MetadataDelta;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.PartitionState.LeaderCandidates;
import dev.millrace.metadata.PartitionState.Reassignment;
import dev.millrace.metadata.settings.TopicSettings;
import dev.millrace.model.PartitionId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Computes a partition's next state. Whatever the steps, it gives a state whose leader is in the
 * ISR, and whose ELR names the other replicas that still have every committed record.
 */
final class PartitionChangeBuilder {
  private final PartitionState before;
  private final TopicSettings settings;
  private int leader;
  private boolean leaderLeft;
  private List<Integer> replicas;
  private List<Integer> isr;
  private List<Integer> outOfSync;
  private List<Integer> eligible;
  private List<Integer> lastKnownEligible;
  private @Nullable Reassignment reassignment;
  private long resumeOffset;
  private boolean epochBumpForced;

  private PartitionChangeBuilder(PartitionState before, TopicSettings settings) {
    this.before = before;
    this.settings = settings;
    leader = before.leader();
    replicas = before.replicas();
    isr = before.isr();
    outOfSync = before.candidates().outOfSync();
    eligible = before.candidates().eligible();
    lastKnownEligible = before.candidates().lastKnownEligible();
    reassignment = before.reassignment();
    resumeOffset = before.resumeOffset();
  }

  /** Takes the steps on the partition's state, and adds the result to the delta if it differs. */
  static void change(MetadataDelta delta, PartitionId id, Consumer<PartitionChangeBuilder> steps) {
    PartitionState before = delta.partitionState(id);
    TopicSettings settings = delta.withStalePartitionStates().require(id.topicId()).settings();
    var builder = new PartitionChangeBuilder(before, settings);
    steps.accept(builder);
    PartitionState after = builder.build();
    if (after.partitionEpoch() != before.partitionEpoch()) {
      delta.updatePartition(id, after);
    }
  }

  /** The state of a new partition. Replicas that are down join the ISR when they are back. */
  static PartitionState newPartition(List<Integer> replicas, Collection<Integer> up) {
    List<Integer> isr = replicas.stream().filter(up::contains).toList();
    var candidates = new LeaderCandidates(without(replicas, isr), List.of(), List.of());
    return new PartitionState(
        isr.isEmpty() ? NO_LEADER : isr.get(0), 0, 0, replicas, isr, candidates, null);
  }

  PartitionChangeBuilder setIsr(List<Integer> newIsr) {
    List<Integer> dropped = without(isr, newIsr);
    isr = newIsr;
    outOfSync = without(join(dropped, outOfSync), newIsr);
    eligible = without(join(dropped, eligible), newIsr);
    lastKnownEligible = without(lastKnownEligible, newIsr);
    if (!newIsr.contains(leader)) {
      leaderLeft |= leader != NO_LEADER;
      leader = NO_LEADER;
    }
    return this;
  }

  PartitionChangeBuilder removeFromIsr(Collection<Integer> nodes) {
    return setIsr(without(isr, nodes));
  }

  /**
   * These replicas, which are outside the ISR, may have lost the ends of their logs: they go from
   * the ELR to the last known eligible.
   */
  PartitionChangeBuilder markUncleanShutdown(Collection<Integer> nodes) {
    lastKnownEligible = join(lastKnownEligible, eligible.stream().filter(nodes::contains).toList());
    eligible = without(eligible, nodes);
    return this;
  }

  /**
   * These replicas, which are outside the ISR, may have lost any part of their logs: they become
   * the last candidates.
   */
  PartitionChangeBuilder markLogLost(Collection<Integer> nodes) {
    outOfSync = join(without(outOfSync, nodes), outOfSync);
    eligible = without(eligible, nodes);
    lastKnownEligible = without(lastKnownEligible, nodes);
    return this;
  }

  /** Makes the node the leader. If the node is outside the ISR, it becomes the whole ISR. */
  PartitionChangeBuilder elect(int node) {
    if (!isr.contains(node)) {
      setIsr(List.of(node));
    }
    leader = node;
    return this;
  }

  /** See {@link PartitionState#resumeOffset}. */
  PartitionChangeBuilder resumeAt(long offset) {
    resumeOffset = offset;
    return this;
  }

  /**
   * Starts a reassignment, or replaces the one in progress. The original replicas as the target
   * cancel it.
   */
  PartitionChangeBuilder reassignTo(List<Integer> target) {
    List<Integer> from = reassignment == null ? replicas : reassignment.from();
    reassignment = new Reassignment(from, target);
    // Replicas that an earlier reassignment added stay until the end, since one may be the whole
    // ISR.
    replicas = join(target, replicas);
    outOfSync = join(outOfSync, without(replicas, isr));
    return this;
  }

  /** Bumps the partition epoch even if nothing changes, which voids every copy of a proposal. */
  PartitionChangeBuilder bumpPartitionEpoch() {
    epochBumpForced = true;
    return this;
  }

  private PartitionState build() {
    completeReassignmentIfSafe();
    if (leader == NO_LEADER) {
      leader = replicas.stream().filter(isr::contains).findFirst().orElse(NO_LEADER);
    }
    // With a large enough ISR commits go on, so no replica outside it is known to have them all.
    if (isr.size()
        >= settings.effectiveMinIsr(
            reassignment == null ? replicas.size() : reassignment.from().size())) {
      eligible = List.of();
      lastKnownEligible = List.of();
    }
    int epoch = before.leaderEpoch() + (leaderLeft || leader != before.leader() ? 1 : 0);
    LeaderCandidates candidates =
        outOfSync.isEmpty()
            ? LeaderCandidates.NONE
            : new LeaderCandidates(outOfSync, eligible, lastKnownEligible);
    var same =
        new PartitionState(
            leader,
            epoch,
            before.partitionEpoch(),
            replicas,
            isr,
            candidates,
            reassignment,
            resumeOffset);
    return same.equals(before) && !epochBumpForced
        ? before
        : new PartitionState(
            leader,
            epoch,
            before.partitionEpoch() + 1,
            replicas,
            isr,
            candidates,
            reassignment,
            resumeOffset);
  }

  private void completeReassignmentIfSafe() {
    if (reassignment == null) {
      return;
    }
    List<Integer> target = reassignment.to();
    List<Integer> staying = isr.stream().filter(target::contains).toList();
    if (!isr.containsAll(without(target, reassignment.from()))
        || staying.size() < settings.effectiveMinIsr(target.size())) {
      return;
    }
    List<Integer> leaving = without(replicas, target);
    setIsr(staying);
    markLogLost(leaving);
    outOfSync = without(outOfSync, leaving);
    replicas = target;
    reassignment = null;
  }

  private static List<Integer> without(List<Integer> nodes, Collection<Integer> unwanted) {
    List<Integer> rest = new ArrayList<>(nodes);
    rest.removeAll(unwanted);
    return List.copyOf(rest);
  }

  private static List<Integer> join(List<Integer> first, List<Integer> second) {
    return Stream.concat(first.stream(), second.stream()).distinct().toList();
  }
}
