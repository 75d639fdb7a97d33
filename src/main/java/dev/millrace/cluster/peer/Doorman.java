package dev.millrace.cluster.peer;

import dev.millrace.cluster.peer.Verdict.Kind;
import dev.millrace.metadata.NodeInfo;
import org.jspecify.annotations.Nullable;

/** Decides whether a caller belongs with this node. The reasons are worded for either's log. */
final class Doorman {
  private final Host host;

  Doorman(Host host) {
    this.host = host;
  }

  /** {@code living} is the node that is alive under the caller's number, if one is. */
  Verdict judge(Greeting.Call call, @Nullable Greeting living) {
    Greeting self = host.greeting();
    Greeting caller = call.from();
    int here = self.node().id();
    int there = caller.node().id();
    if (!self.protocols().overlaps(caller.protocols())) {
      return verdict(
          Kind.STRANGER,
          "node %d speaks protocol version %s and node %d speaks %s; run releases that share one"
              .formatted(there, caller.protocols().text(), here, self.protocols().text()));
    }
    if (call.to() != here) {
      return verdict(
          Kind.STRANGER,
          "node %d called node %d and reached node %d; correct cluster.members"
              .formatted(there, call.to(), here));
    }
    String mismatch = mismatch(self, caller);
    if (mismatch != null) {
      return verdict(Kind.STRANGER, mismatch);
    }
    if (host.hasLeft(Voter.of(caller.node()))) {
      return verdict(
          Kind.REMOVED,
          "node %d was removed from the cluster; to add it again, give it an empty data-dir"
              .formatted(there));
    }
    Greeting first = there == here ? self : living;
    if (first != null && !first.node().run().equals(caller.node().run())) {
      return verdict(Kind.DUPLICATE, duplicate(first.node(), caller.node()));
    }
    return verdict(Kind.ACCEPTED, "");
  }

  private static @Nullable String mismatch(Greeting self, Greeting caller) {
    int here = self.node().id();
    int there = caller.node().id();
    if (self.founding() != null && caller.founding() != null) {
      return self.sharesClusterWith(caller)
          ? null
          : ("the data-dir of node %d belongs to another cluster than node %d's;"
                  + " correct cluster.members or data-dir")
              .formatted(there, here);
    }
    if (hasMetadata(self) && hasMetadata(caller)) {
      return ("node %d holds a single node's data and node %d has data of its own, which cannot be"
              + " merged; all nodes but the first must join with an empty data-dir")
          .formatted(caller.hasJournal() ? there : here, caller.hasJournal() ? here : there);
    }
    if (self.founding() == null && !self.listed().contains(there)) {
      return "node %d is in no cluster yet, and its cluster.members does not list node %d"
          .formatted(here, there);
    }
    return null;
  }

  private static boolean hasMetadata(Greeting node) {
    return node.founding() != null || node.hasJournal();
  }

  private static String duplicate(NodeInfo first, NodeInfo second) {
    String advice =
        first.folderId().equals(second.folderId())
            ? "this data-dir is a copy of its own; give a new node its own number and an empty one"
            : "give each node its own number";
    return "node %d is already running at %s; %s".formatted(first.id(), first.peer(), advice);
  }

  private Verdict verdict(Kind kind, String reason) {
    return new Verdict(kind, reason, host.isEstablished(), host.greeting().node().run());
  }
}
