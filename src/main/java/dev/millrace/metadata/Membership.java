package dev.millrace.metadata;

import dev.millrace.metadata.Beat.Phase;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Registers, fences and unfences nodes by their heartbeats. */
final class Membership {
  private final Revision revision;
  private final Map<Integer, Beat> alive = new TreeMap<>();
  private final Set<Integer> gone;
  private final List<Integer> down = new ArrayList<>();
  private final List<Integer> unclean = new ArrayList<>();
  private final List<Integer> wiped = new ArrayList<>();

  private Membership(Revision revision, Map<Integer, Beat> heard, Set<Integer> gone) {
    this.revision = revision;
    this.gone = gone;
    alive.putAll(heard);
    alive.values().removeIf(beat -> revision.members().wasRemoved(beat.node().folderId()));
  }

  /**
   * Nodes that went down together must leave the in-sync sets together: taken one by one, the first
   * would seem to have missed commits that the others never made. So nothing happens, and false is
   * returned, while there is no word either way of some node.
   */
  static boolean review(Revision revision, Map<Integer, Beat> alive, Set<Integer> gone) {
    for (Member member : revision.members().members()) {
      if (!member.fenced() && !alive.containsKey(member.id()) && !gone.contains(member.id())) {
        return false;
      }
    }
    new Membership(revision, alive, gone).review();
    return true;
  }

  private void review() {
    for (Member member : List.copyOf(revision.members().members())) {
      if (!member.fenced() && !isServing(member)) {
        down.add(member.id());
        change(new Member(member.node(), true, revision.version(), member.leaving()));
      }
    }
    alive.values().forEach(this::hear);
    if (down.isEmpty() && unclean.isEmpty() && wiped.isEmpty()) {
      return;
    }
    revision
        .metadata()
        .forEachPartition(
            (id, placement) ->
                revision.place(id, steps -> steps.drop(down).doubt(unclean).forget(wiped)));
  }

  private boolean isServing(Member member) {
    Beat beat = alive.get(member.id());
    return beat != null
        && !gone.contains(member.id())
        && beat.phase() == Phase.READY
        && beat.node().run().equals(member.node().run());
  }

  private void hear(Beat beat) {
    NodeInfo node = beat.node();
    Member known = revision.members().member(node.id());
    if (known == null || !known.node().run().equals(node.run())) {
      if (known != null && !known.node().folderId().equals(node.folderId())) {
        wiped.add(node.id());
      } else if (known != null && !known.node().run().equals(beat.cleanRun())) {
        unclean.add(node.id());
      }
      change(new Member(node, true, revision.version(), known != null && known.leaving()));
    } else if (known.fenced()
        && isServing(known)
        && beat.metadataVersion() >= known.fencedAtVersion()) {
      change(new Member(node, false, known.fencedAtVersion(), known.leaving()));
    }
  }

  private void change(Member member) {
    revision.apply(new Change.MemberChanged(member));
  }
}
