package dev.millrace.cluster.peer;

import dev.millrace.cluster.peer.HandshakeResponse.Kind;
import java.util.Collection;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * Tracks the other nodes' responses to this node's handshakes, and so whether this node may take
 * part or must stop. Only its own connections count: no foreign node can stop a node by connecting
 * to it.
 */
final class AdmissionTracker {
  /**
   * A node that has just restarted looks like its own duplicate, until its last incarnation times
   * out.
   */
  static final long DUPLICATE_GRACE_MS = FailureDetector.TIMEOUT_MS + 1500;

  private record LastResponse(HandshakeResponse response, long sinceMs) {}

  private final Set<Integer> untried;
  private final Map<Integer, LastResponse> responses = new TreeMap<>();

  AdmissionTracker(Collection<Integer> others) {
    untried = new HashSet<>(others);
  }

  void onResponse(int node, HandshakeResponse response, long nowMs) {
    untried.remove(node);
    LastResponse before = responses.get(node);
    long sinceMs =
        before != null && before.response().kind() == response.kind() ? before.sinceMs() : nowMs;
    responses.put(node, new LastResponse(response, sinceMs));
  }

  void onUnreachable(int node) {
    untried.remove(node);
    responses.remove(node);
  }

  /** Whether every listed node has been tried, and none objects to this node's voting. */
  boolean isAdmitted() {
    return untried.isEmpty()
        && responses.values().stream()
            .map(LastResponse::response)
            .noneMatch(each -> each.kind() == Kind.DUPLICATE || each.kind() == Kind.REMOVED);
  }

  boolean wasRemoved() {
    return responses.values().stream().anyMatch(each -> each.response().kind() == Kind.REMOVED);
  }

  /** Why this node must stop, if it must. */
  Optional<String> reasonToStop(boolean established, boolean hasJournal, long nowMs) {
    boolean acceptedByNone =
        untried.isEmpty()
            && responses.values().stream().noneMatch(it -> it.response().isAccepted());
    for (Map.Entry<Integer, LastResponse> each : responses.entrySet()) {
      HandshakeResponse response = each.getValue().response();
      boolean lasts = nowMs - each.getValue().sinceMs() >= DUPLICATE_GRACE_MS;
      boolean mustStop =
          switch (response.kind()) {
            case ACCEPTED -> false;
            case REMOVED -> true;
            // A node that was replaced while it was frozen or cut off is now the duplicate.
            case DUPLICATE -> lasts && (!established || acceptedByNone);
            case INCOMPATIBLE ->
                hasJournal || (!established && response.established() && acceptedByNone);
          };
      if (mustStop) {
        return Optional.of(
            "Node %d refused this node: %s".formatted(each.getKey(), response.reason()));
      }
    }
    return Optional.empty();
  }
}
