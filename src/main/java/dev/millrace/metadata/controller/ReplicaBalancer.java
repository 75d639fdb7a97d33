package dev.millrace.metadata.controller;

import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.NodeRegistration;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.controller.ControllerRequest.PlannedMove;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Plans moves that even out existing partitions over the nodes that are up and staying. In order of
 * importance: a partition's replicas are on different racks, each topic is spread evenly, and so is
 * the whole cluster. It counts partitions, not bytes, and takes moves under way as done.
 *
 * <p>Each step improves one of these and harms none that matters more. So planning ends, and the
 * plan for a balanced cluster is empty.
 */
final class ReplicaBalancer {
  /** How many replicas, or leaders, each node has of one topic and of all topics. */
  private record Counts(Map<Integer, Integer> ofTopic, Map<Integer, Integer> ofAll) {
    void add(int node, int count) {
      ofTopic.merge(node, count, Integer::sum);
      ofAll.merge(node, count, Integer::sum);
    }

    void shift(int from, int to) {
      add(from, -1);
      add(to, 1);
    }

    Comparator<Integer> fewestFirst() {
      return Comparator.<Integer>comparingInt(node -> ofTopic.getOrDefault(node, 0))
          .thenComparingInt(node -> ofAll.getOrDefault(node, 0));
    }

    boolean isEvenerAfter(int from, int to, Scope scope) {
      int gap = gap(ofTopic, from, to);
      return gap > 1 || (gap == 1 && scope == Scope.CLUSTER && gap(ofAll, from, to) > 1);
    }

    private static int gap(Map<Integer, Integer> counts, int from, int to) {
      return counts.getOrDefault(from, 0) - counts.getOrDefault(to, 0);
    }
  }

  /** Topics are evened first, since until then the cluster's counts say little of the outcome. */
  private enum Scope {
    TOPIC,
    CLUSTER
  }

  /** {@code nodes} is edited as the plan grows. */
  private record Draft(
      Topic topic, int index, List<Integer> nodes, Counts replicas, Counts leaders) {}

  private final Map<Integer, @Nullable String> racks = new HashMap<>();
  private final List<Integer> usable = new ArrayList<>();
  private final List<Draft> drafts = new ArrayList<>();

  /** Other topics stay where they are, as do partitions without a leader to copy from. */
  ReplicaBalancer(Metadata metadata, Predicate<Topic> isMovable) {
    for (NodeRegistration registration : metadata.registrations()) {
      racks.put(registration.id(), registration.node().rack());
      if (!registration.fenced() && !registration.leaving()) {
        usable.add(registration.id());
      }
    }
    Map<Integer, Integer> allReplicas = new HashMap<>();
    Map<Integer, Integer> allLeaders = new HashMap<>();
    for (Topic topic : metadata.topics()) {
      var replicas = new Counts(new HashMap<>(), allReplicas);
      var leaders = new Counts(new HashMap<>(), allLeaders);
      boolean movable = isMovable.test(topic);
      for (int index = 0; index < topic.partitions().size(); index++) {
        PartitionState state = topic.partitions().get(index);
        List<Integer> nodes = state.targetReplicas();
        nodes.forEach(node -> replicas.add(node, 1));
        leaders.add(nodes.get(0), 1);
        if (movable && state.hasLeader()) {
          drafts.add(new Draft(topic, index, new ArrayList<>(nodes), replicas, leaders));
        }
      }
    }
  }

  /** Gives these topics' partitions at least {@code count} replicas, if there are nodes for it. */
  ReplicaBalancer raiseReplicas(Predicate<Topic> follows, int count) {
    for (Draft draft : drafts) {
      while (draft.nodes().size() < count && follows.test(draft.topic())) {
        Integer added = bestNodeBeside(draft.nodes(), draft);
        if (added == null) {
          break;
        }
        draft.nodes().add(added);
        draft.replicas().add(added, 1);
      }
    }
    return this;
  }

  ReplicaBalancer spreadReplicas() {
    return repeat(this::moveReplica);
  }

  /** Changes only the order of each partition's replicas, so it costs no copying. */
  ReplicaBalancer spreadLeaders() {
    return repeat(this::moveLeader);
  }

  /** In order of topic name and partition. */
  List<PlannedMove> moves() {
    List<PlannedMove> moves = new ArrayList<>();
    for (Draft draft : drafts) {
      List<Integer> from = draft.topic().partitions().get(draft.index()).targetReplicas();
      if (!from.equals(draft.nodes())) {
        moves.add(
            new PlannedMove(draft.topic().name(), draft.index(), from, List.copyOf(draft.nodes())));
      }
    }
    return moves;
  }

  private ReplicaBalancer repeat(BiPredicate<Draft, Scope> step) {
    for (Scope scope : Scope.values()) {
      boolean hasChanged;
      do {
        hasChanged = false;
        for (Draft draft : drafts) {
          hasChanged |= step.test(draft, scope);
        }
      } while (hasChanged);
    }
    return this;
  }

  private boolean moveReplica(Draft draft, Scope scope) {
    List<Integer> busiestFirst = new ArrayList<>(draft.nodes());
    busiestFirst.sort(draft.replicas().fewestFirst());
    // Among equals a follower goes first, which clients do not notice.
    Collections.reverse(busiestFirst);
    for (Integer from : busiestFirst) {
      List<Integer> others = new ArrayList<>(draft.nodes());
      others.remove(from);
      Integer to = bestNodeBeside(others, draft);
      if (to == null) {
        return false;
      }
      int rackGain = onSameRack(from, others) - onSameRack(to, others);
      if (rackGain > 0 || (rackGain == 0 && draft.replicas().isEvenerAfter(from, to, scope))) {
        int position = draft.nodes().indexOf(from);
        draft.nodes().set(position, to);
        draft.replicas().shift(from, to);
        if (position == 0) {
          draft.leaders().shift(from, to);
        }
        return true;
      }
    }
    return false;
  }

  private boolean moveLeader(Draft draft, Scope scope) {
    int from = draft.nodes().get(0);
    int to =
        draft.nodes().stream()
            .filter(usable::contains)
            .min(draft.leaders().fewestFirst())
            .orElse(from);
    if (!draft.leaders().isEvenerAfter(from, to, scope)) {
      return false;
    }
    Collections.rotate(draft.nodes(), -draft.nodes().indexOf(to));
    draft.leaders().shift(from, to);
    return true;
  }

  /** Null if the partition is on every usable node. */
  private @Nullable Integer bestNodeBeside(List<Integer> others, Draft draft) {
    return usable.stream()
        .filter(node -> !draft.nodes().contains(node))
        .min(
            Comparator.<Integer>comparingInt(node -> onSameRack(node, others))
                .thenComparing(draft.replicas().fewestFirst()))
        .orElse(null);
  }

  private int onSameRack(int node, List<Integer> others) {
    String rack = racks.get(node);
    return rack == null
        ? 0
        : (int) others.stream().filter(other -> Objects.equals(rack, racks.get(other))).count();
  }
}
