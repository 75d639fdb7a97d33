package dev.millrace.metadata;

import dev.millrace.metadata.ControllerRequest.MovePartition;
import dev.millrace.metadata.ControllerRequest.RemoveNode;
import dev.millrace.metadata.Placement.Move;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Moves replicas between nodes: on request, off a node that leaves, and as a cluster grows. */
final class Moves {
  private Moves() {}

  static void onRequest(Revision revision, MovePartition request) {
    Move move = revision.placement(request.partition()).move();
    List<Integer> target = request.replicas();
    if (target != null) {
      new Placer(revision.members().withoutTopics(), List.of()).check(target);
      revision.place(request.partition(), steps -> steps.moveTo(target));
    } else if (move != null) {
      revision.place(request.partition(), steps -> steps.moveTo(move.from()));
    } else {
      throw new Refusal(ErrorCode.NO_REASSIGNMENT_IN_PROGRESS, "The partition is not being moved");
    }
  }

  static void onRequest(Revision revision, RemoveNode request) {
    Metadata metadata = revision.metadata();
    Member member = metadata.member(request.node());
    if (member == null) {
      throw new Refusal(ErrorCode.BROKER_ID_NOT_REGISTERED, "There is no node " + request.node());
    }
    long staying =
        metadata.members().stream().filter(m -> !m.leaving() && m.id() != member.id()).count();
    for (Topic topic : metadata.topics()) {
      int needed =
          topic.isInternal()
              ? 1
              : topic.partitions().stream().mapToInt(p -> target(p).size()).max().orElse(1);
      if (needed > staying) {
        throw new Refusal(
            ErrorCode.INVALID_REPLICATION_FACTOR,
            "Topic %s needs %d node(s), and %d would be left; add a node first"
                .formatted(topic.name(), needed, staying));
      }
    }
    revision.apply(
        new Change.MemberChanged(
            new Member(member.node(), member.fenced(), member.fencedAtVersion(), true)));
  }

  /** Empties the nodes that are leaving, and removes those that are empty. */
  static void drainLeavers(Revision revision) {
    List<Member> leavers = revision.members().members().stream().filter(Member::leaving).toList();
    if (leavers.isEmpty()) {
      return;
    }
    List<Integer> leaving = leavers.stream().map(Member::id).toList();
    int staying = revision.members().members().size() - leavers.size();
    List<Integer> inUse = new ArrayList<>();
    for (Topic topic : List.copyOf(revision.metadata().topics())) {
      Placer placer = null;
      for (int index = 0; index < topic.partitions().size(); index++) {
        Placement placement = topic.partitions().get(index);
        placement.replicas().stream().filter(leaving::contains).forEach(inUse::add);
        List<Integer> kept =
            target(placement).stream().filter(node -> !leaving.contains(node)).toList();
        if (kept.size() < target(placement).size()) {
          placer = placer == null ? new Placer(revision.metadata(), topic.partitions()) : placer;
          List<Integer> replicas = placer.extend(kept, Math.min(target(placement).size(), staying));
          revision.place(topic.partition(index), steps -> steps.moveTo(replicas));
        }
      }
    }
    for (Member leaver : leavers) {
      if (!inUse.contains(leaver.id())) {
        revision.apply(new Change.MemberRemoved(leaver.node().folderId()));
      }
    }
  }

  /**
   * Gives an internal topic more replicas, and spreads its leaders, once there are nodes for it.
   */
  static void grow(Revision revision, Topic topic, int replicas) {
    Placer placer = null;
    for (int index = 0; index < topic.partitions().size(); index++) {
      List<Integer> now = target(topic.partitions().get(index));
      if (now.size() < replicas) {
        placer = placer == null ? new Placer(revision.metadata(), List.of()) : placer;
        List<Integer> grown = new ArrayList<>(placer.extend(now, replicas));
        Collections.sort(grown);
        Collections.rotate(grown, -index);
        revision.place(topic.partition(index), steps -> steps.moveTo(List.copyOf(grown)));
      }
    }
  }

  private static List<Integer> target(Placement placement) {
    Move move = placement.move();
    return move == null ? placement.replicas() : move.to();
  }
}
