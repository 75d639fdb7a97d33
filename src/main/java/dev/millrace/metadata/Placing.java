package dev.millrace.metadata;

import static dev.millrace.metadata.Placement.NO_LEADER;

import dev.millrace.metadata.Placement.Fallback;
import dev.millrace.metadata.Placement.Move;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The rules by which one placement becomes the next. Whatever the steps, {@link #done} gives a
 * placement whose leader is in sync, and whose fallback names who still has every committed record.
 */
final class Placing {
  private final Placement before;
  private final TopicSettings settings;
  private int leader;
  private boolean leaderLeft;
  private List<Integer> replicas;
  private List<Integer> inSync;
  private List<Integer> former;
  private List<Integer> eligible;
  private List<Integer> doubted;
  private @Nullable Move move;
  private boolean touched;

  Placing(Placement before, TopicSettings settings) {
    this.before = before;
    this.settings = settings;
    leader = before.leader();
    replicas = before.replicas();
    inSync = before.inSync();
    former = before.fallback().former();
    eligible = before.fallback().eligible();
    doubted = before.fallback().doubted();
    move = before.move();
  }

  /** A new partition. Its replicas that are down join when they are back. */
  static Placement fresh(List<Integer> replicas, Collection<Integer> up) {
    List<Integer> inSync = replicas.stream().filter(up::contains).toList();
    var fallback = new Fallback(without(replicas, inSync), List.of(), List.of());
    return new Placement(
        inSync.isEmpty() ? NO_LEADER : inSync.get(0), 0, 0, replicas, inSync, fallback, null);
  }

  Placing inSync(List<Integer> members) {
    List<Integer> dropped = without(inSync, members);
    inSync = members;
    former = without(join(dropped, former), members);
    eligible = without(join(dropped, eligible), members);
    doubted = without(doubted, members);
    if (!members.contains(leader)) {
      leaderLeft |= leader != NO_LEADER;
      leader = NO_LEADER;
    }
    return this;
  }

  Placing drop(Collection<Integer> nodes) {
    return inSync(without(inSync, nodes));
  }

  /** These, which are not in sync, may have lost their tails. */
  Placing doubt(Collection<Integer> nodes) {
    doubted = join(doubted, eligible.stream().filter(nodes::contains).toList());
    eligible = without(eligible, nodes);
    return this;
  }

  /** These, which are not in sync, have lost any part of their logs. */
  Placing forget(Collection<Integer> nodes) {
    former = join(without(former, nodes), former);
    eligible = without(eligible, nodes);
    doubted = without(doubted, nodes);
    return this;
  }

  /** Makes the node leader. If it is not in sync, it becomes the only one that is. */
  Placing elect(int node) {
    if (!inSync.contains(node)) {
      inSync(List.of(node));
    }
    leader = node;
    return this;
  }

  /** Starts a move, replaces the one under way, or with the replicas that it began from ends it. */
  Placing moveTo(List<Integer> target) {
    List<Integer> from = move == null ? replicas : move.from();
    move = new Move(from, target);
    // Those that an earlier move added stay until the end, since one may be all that is in sync.
    replicas = join(target, replicas);
    former = join(former, without(replicas, inSync));
    return this;
  }

  /** Makes a new version even if nothing changes, which answers a proposal for good. */
  Placing touch() {
    touched = true;
    return this;
  }

  Placement done() {
    finishMoveIfSafe();
    if (leader == NO_LEADER) {
      leader = replicas.stream().filter(inSync::contains).findFirst().orElse(NO_LEADER);
    }
    // With enough in sync, commits go on, and nobody outside can be known to have them all.
    if (inSync.size()
        >= settings.commitQuorum(move == null ? replicas.size() : move.from().size())) {
      eligible = List.of();
      doubted = List.of();
    }
    int epoch = before.leaderEpoch() + (leaderLeft || leader != before.leader() ? 1 : 0);
    Fallback fallback = former.isEmpty() ? Fallback.NONE : new Fallback(former, eligible, doubted);
    var same = new Placement(leader, epoch, before.version(), replicas, inSync, fallback, move);
    return same.equals(before) && !touched
        ? before
        : new Placement(leader, epoch, before.version() + 1, replicas, inSync, fallback, move);
  }

  private void finishMoveIfSafe() {
    if (move == null) {
      return;
    }
    List<Integer> target = move.to();
    List<Integer> staying = inSync.stream().filter(target::contains).toList();
    if (!inSync.containsAll(without(target, move.from()))
        || staying.size() < settings.commitQuorum(target.size())) {
      return;
    }
    List<Integer> leaving = without(replicas, target);
    inSync(staying);
    forget(leaving);
    former = without(former, leaving);
    replicas = target;
    move = null;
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
