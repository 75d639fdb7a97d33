package dev.millrace.cluster.raft;

import dev.millrace.cluster.peer.Voter;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Plans the changes that bring Raft's voters in line with the registered nodes, one node at a time.
 */
final class VoterSetPlanner {
  private VoterSetPlanner() {}

  /**
   * The voters after the next step, if one is due.
   *
   * @param alive only these are added, because a voter that does not respond raises the quorum
   * @param hasLeft for voters that are not registered: an initial voter may just not be registered
   *     yet
   */
  static Optional<Set<Voter>> next(
      Set<Voter> voters, Set<Voter> registered, Set<Voter> alive, Predicate<Voter> hasLeft) {
    Set<Voter> next = new HashSet<>(voters);
    for (Voter voter : voters) {
      boolean isRegistered =
          registered.stream().anyMatch(candidate -> candidate.node() == voter.node());
      if (!isRegistered && voters.size() > 1 && hasLeft.test(voter)) {
        next.remove(voter);
        return Optional.of(next);
      }
    }
    for (Voter candidate : registered) {
      if (!voters.contains(candidate) && alive.contains(candidate)) {
        next.removeIf(replaced -> replaced.node() == candidate.node());
        next.add(candidate);
        return Optional.of(next);
      }
    }
    return Optional.empty();
  }
}
