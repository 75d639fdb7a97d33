package dev.millrace.cluster.peer;

import dev.millrace.cluster.peer.HandshakeResponse.Kind;
import dev.millrace.metadata.NodeInfo;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a connecting node belongs in this node's cluster. The reasons are worded for the
 * log of either node.
 */
final class HandshakeValidator {
  static final String UPGRADE_ADVICE = "stop all nodes, give them the same release, and start them";

  private final LocalNode localNode;

  HandshakeValidator(LocalNode localNode) {
    this.localNode = localNode;
  }

  /** {@code liveNode} is the node that is already alive under the caller's id, if there is one. */
  HandshakeResponse validate(Handshake.Addressed request, @Nullable Handshake liveNode) {
    Handshake self = localNode.handshake();
    Handshake caller = request.from();
    int localId = self.node().id();
    int remoteId = caller.node().id();
    HandshakeResponse versions = validateVersions(remoteId, caller.protocols());
    if (!versions.isAccepted()) {
      return versions;
    }
    if (request.to() != localId) {
      return response(
          Kind.INCOMPATIBLE,
          "node %d called node %d and reached node %d; correct cluster.members"
              .formatted(remoteId, request.to(), localId));
    }
    String mismatch = mismatch(self, caller);
    if (mismatch != null) {
      return response(Kind.INCOMPATIBLE, mismatch);
    }
    if (localNode.hasLeft(Voter.of(caller.node()))) {
      return response(
          Kind.REMOVED,
          "node %d was removed from the cluster; to add it again, give it an empty data-dir"
              .formatted(remoteId));
    }
    Handshake first = remoteId == localId ? self : liveNode;
    if (first != null && !first.node().incarnation().equals(caller.node().incarnation())) {
      return response(Kind.DUPLICATE, duplicate(first.node(), caller.node()));
    }
    return response(Kind.ACCEPTED, "");
  }

  /** Needs only a handshake's header, which every protocol version can read. */
  HandshakeResponse validateVersions(int remoteId, Handshake.Versions protocols) {
    Handshake self = localNode.handshake();
    return self.protocols().overlaps(protocols)
        ? response(Kind.ACCEPTED, "")
        : response(
            Kind.INCOMPATIBLE,
            "node %d speaks protocol version %s and node %d speaks %s; %s"
                .formatted(
                    remoteId,
                    protocols.text(),
                    self.node().id(),
                    self.protocols().text(),
                    UPGRADE_ADVICE));
  }

  private static @Nullable String mismatch(Handshake self, Handshake caller) {
    int localId = self.node().id();
    int remoteId = caller.node().id();
    if (self.clusterIdentity() != null && caller.clusterIdentity() != null) {
      return self.sharesClusterWith(caller)
          ? null
          : ("the data-dir of node %d belongs to another cluster than node %d's;"
                  + " correct cluster.members or data-dir")
              .formatted(remoteId, localId);
    }
    if (hasMetadata(self) && hasMetadata(caller)) {
      return ("node %d holds a single node's data and node %d has data of its own, which cannot be"
              + " merged; all nodes but the first must join with an empty data-dir")
          .formatted(
              caller.hasJournal() ? remoteId : localId, caller.hasJournal() ? localId : remoteId);
    }
    if (self.clusterIdentity() == null && !self.listed().contains(remoteId)) {
      return "node %d is in no cluster yet, and its cluster.members does not list node %d"
          .formatted(localId, remoteId);
    }
    return null;
  }

  private static boolean hasMetadata(Handshake node) {
    return node.clusterIdentity() != null || node.hasJournal();
  }

  private static String duplicate(NodeInfo first, NodeInfo second) {
    String advice =
        first.folderId().equals(second.folderId())
            ? "this data-dir is a copy of its own; give a new node its own number and an empty one"
            : "give each node its own number";
    return "node %d is already running at %s; %s".formatted(first.id(), first.peer(), advice);
  }

  private HandshakeResponse response(Kind kind, String reason) {
    return new HandshakeResponse(
        kind, reason, localNode.isEstablished(), localNode.handshake().node().incarnation());
  }
}
