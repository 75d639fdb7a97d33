package dev.millrace.metadata;

import java.util.HashSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What every decision of the controller must keep true. A violation is a bug in the controller, and
 * is caught before it is stored, since every node would have to apply it for good.
 *
 * <p>Entries that are already stored are not checked: they are committed, and must load.
 */
public final class MetadataInvariants {
  /** The message names the invariant, and what would have broken it. */
  public static final class Violation extends IllegalStateException {
    private static final long serialVersionUID = 1L;

    private Violation(String invariant, String subject) {
      super(
          "The controller refused its own change to "
              + subject
              + ", which breaks an invariant: "
              + invariant);
    }
  }

  private MetadataInvariants() {}

  static void check(Metadata current, MetadataChange change) {
    if (change instanceof MetadataChange.TopicCreated created) {
      checkNew(created.topic(), 0, created.topic().partitions());
    } else if (change instanceof MetadataChange.PartitionsAdded added) {
      Topic topic = current.require(added.topicId());
      checkNew(topic, topic.partitions().size(), added.added());
    } else if (change instanceof MetadataChange.PartitionsChanged changed) {
      Topic topic = current.require(changed.topicId());
      changed
          .byIndex()
          .forEach(
              (index, next) -> checkTransition(topic, index, topic.partitions().get(index), next));
    } else if (change instanceof MetadataChange.ProducerIdsAllocated allocated
        && allocated.next() < current.nextProducerId()) {
      throw new Violation("the next producer id never goes back", "the producer ids");
    }
  }

  static void checkTransition(Topic topic, int index, PartitionState current, PartitionState next) {
    String broken = brokenByTransition(current, next);
    // A stored state that is already invalid must stay changeable, or it would block all fencing.
    if (broken == null && brokenByState(current) == null) {
      broken = brokenByState(next);
    }
    refuseIf(broken, topic, index, next);
  }

  private static void checkNew(Topic topic, int firstIndex, List<PartitionState> states) {
    for (int i = 0; i < states.size(); i++) {
      refuseIf(brokenByState(states.get(i)), topic, firstIndex + i, states.get(i));
    }
  }

  private static @Nullable String brokenByTransition(PartitionState current, PartitionState next) {
    if (next.partitionEpoch() <= current.partitionEpoch()) {
      return "the partition epoch grows with every change";
    }
    if (next.leaderEpoch() < current.leaderEpoch()) {
      return "the leader epoch never goes back";
    }
    if (next.resumeOffset() < current.resumeOffset()) {
      return "the resume offset never goes back";
    }
    if (next.leader() != current.leader() && next.leaderEpoch() == current.leaderEpoch()) {
      return "the leader epoch grows when the leader changes";
    }
    return null;
  }

  private static @Nullable String brokenByState(PartitionState state) {
    List<Integer> replicas = state.replicas();
    if (replicas.isEmpty() || new HashSet<>(replicas).size() < replicas.size()) {
      return "the replicas are one or more distinct nodes";
    }
    if (!replicas.containsAll(state.isr())) {
      return "the ISR is within the replicas";
    }
    if (state.hasLeader() && !state.isr().contains(state.leader())) {
      return "the leader is in the ISR";
    }
    if (!state.hasLeader() && !state.isr().isEmpty()) {
      return "a partition with an ISR has a leader";
    }
    PartitionState.LeaderCandidates candidates = state.candidates();
    for (int node : candidates.outOfSync()) {
      if (!replicas.contains(node) || state.isr().contains(node)) {
        return "the out-of-sync replicas are replicas outside the ISR";
      }
    }
    if (!candidates.outOfSync().containsAll(candidates.eligible())
        || !candidates.outOfSync().containsAll(candidates.lastKnownEligible())) {
      return "the ELR and the last known eligible are within the out-of-sync replicas";
    }
    return null;
  }

  private static void refuseIf(
      @Nullable String broken, Topic topic, int index, PartitionState state) {
    if (broken != null) {
      throw new Violation(broken + " (" + state + ")", topic.name() + "-" + index);
    }
  }
}
