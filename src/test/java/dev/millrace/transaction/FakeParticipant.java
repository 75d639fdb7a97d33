package dev.millrace.transaction;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** A partition or a group, reduced to the two rules that they share. */
final class FakeParticipant {
  /** Whether the transaction with each number was committed, for those that have ended here. */
  final Map<Integer, Boolean> outcomes = new HashMap<>();

  /** The numbers of the transactions that have writes without a marker, by producer id. */
  final Map<Long, Set<Integer>> open = new HashMap<>();

  private final Map<Long, Long> lastDecisions = new HashMap<>();

  boolean write(long producerId, long verification, int transaction) {
    if (verification <= lastDecisions.getOrDefault(producerId, -1L)) {
      return false;
    }
    open.computeIfAbsent(producerId, unused -> new HashSet<>()).add(transaction);
    return true;
  }

  void writeMarker(TransactionDecision decision) {
    long producerId = decision.producer().id();
    if (decision.position() > lastDecisions.getOrDefault(producerId, -1L)) {
      lastDecisions.put(producerId, decision.position());
      open.getOrDefault(producerId, Set.of())
          .forEach(each -> outcomes.put(each, decision.commits()));
      open.remove(producerId);
    }
  }
}
