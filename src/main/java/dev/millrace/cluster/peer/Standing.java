package dev.millrace.cluster.peer;

import dev.millrace.cluster.peer.Verdict.Kind;
import java.util.Collection;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * What the nodes that this one calls think of it, and so whether it may take part or must stop.
 * Only its own calls count: no stranger can stop a node by calling it.
 */
final class Standing {
  /** A node that has just restarted is its own duplicate, until its last run falls silent. */
  static final long DUPLICATE_GRACE_MS = Silence.LIMIT_MS + 1500;

  private record Answer(Verdict verdict, long sinceMs) {}

  private final Set<Integer> untried;
  private final Map<Integer, Answer> answers = new TreeMap<>();

  Standing(Collection<Integer> others) {
    untried = new HashSet<>(others);
  }

  void answered(int node, Verdict verdict, long nowMs) {
    untried.remove(node);
    Answer before = answers.get(node);
    long sinceMs =
        before != null && before.verdict().kind() == verdict.kind() ? before.sinceMs() : nowMs;
    answers.put(node, new Answer(verdict, sinceMs));
  }

  void unreachable(int node) {
    untried.remove(node);
    answers.remove(node);
  }

  /** Whether every listed node has been tried, and none objects to this node's voting. */
  boolean isAdmitted() {
    return untried.isEmpty()
        && answers.values().stream()
            .map(Answer::verdict)
            .noneMatch(each -> each.kind() == Kind.DUPLICATE || each.kind() == Kind.REMOVED);
  }

  /** Why this node must stop, if it must. */
  Optional<String> expulsion(boolean established, boolean hasJournal, long nowMs) {
    boolean friendless =
        untried.isEmpty() && answers.values().stream().noneMatch(it -> it.verdict().isAccepted());
    for (Map.Entry<Integer, Answer> each : answers.entrySet()) {
      Verdict verdict = each.getValue().verdict();
      boolean lasts = nowMs - each.getValue().sinceMs() >= DUPLICATE_GRACE_MS;
      boolean expels =
          switch (verdict.kind()) {
            case ACCEPTED -> false;
            case REMOVED -> true;
            // A node that was replaced while it was frozen or cut off has become the newcomer.
            case DUPLICATE -> lasts && (!established || friendless);
            case STRANGER -> hasJournal || (!established && verdict.established() && friendless);
          };
      if (expels) {
        return Optional.of(
            "Node %d refused this node: %s".formatted(each.getKey(), verdict.reason()));
      }
    }
    return Optional.empty();
  }
}
