package dev.millrace.cluster;

import dev.millrace.cluster.peer.Handshake;
import dev.millrace.cluster.peer.Voter;
import dev.millrace.cluster.peer.VoterRuns;
import java.util.Collection;

/**
 * Keeps an old copy of a data folder from voting, as if it remembered what it has forgotten. It
 * goes by the handshakes of the other live nodes of the cluster, and does no I/O.
 */
final class OldCopyCheck {
  sealed interface Verdict {}

  record Vote() implements Verdict {}

  /** The others have a controller, and can take this node back as a new voter. */
  record Rejoin(String reason) implements Verdict {}

  /** {@code whatFor} completes "Waiting for". */
  record Abstain(String whatFor) implements Verdict {}

  private OldCopyCheck() {}

  /** For a node that knows of no controller. */
  static Verdict check(Handshake self, Collection<Handshake> others) {
    for (Handshake witness : others) {
      if (isOldCopy(self, witness)) {
        String reason =
            "this node's data-dir is older than node %d has seen it".formatted(witness.node().id());
        return others.stream().anyMatch(Handshake::hasController)
            ? new Rejoin(reason)
            : new Abstain(
                "the others to elect a controller without it, because "
                    + reason
                    + ". If too few have kept their data for that, restore every node from one backup");
      }
    }
    for (Handshake other : others) {
      if (other.hasController() && isOldCopy(other, self)) {
        return new Abstain(
            ("an operator: node %d runs the cluster from an old copy of its data-dir, and this node"
                    + " has later data. Put the others' current data back; or, to give up what is"
                    + " later, restore this node from the same backup or give it an empty data-dir")
                .formatted(other.node().id()));
      }
    }
    return new Vote();
  }

  /**
   * This node's runs, with the latest of each other node. What shows one to be an old copy is kept
   * until both have a controller, and so the same log.
   */
  static VoterRuns learn(Handshake self, Collection<Handshake> others) {
    VoterRuns runs = self.runs();
    for (Handshake other : others) {
      VoterRuns.Run latest = other.runs().latest();
      if (latest != null
          && (!isOldCopy(other, self) || (self.hasController() && other.hasController()))) {
        runs = runs.withOther(latest);
      }
    }
    return runs;
  }

  private static boolean isOldCopy(Handshake node, Handshake witness) {
    return node.runs().hasForgotten(Voter.of(node.node()), witness.runs());
  }
}
