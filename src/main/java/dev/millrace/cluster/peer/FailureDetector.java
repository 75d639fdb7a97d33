package dev.millrace.cluster.peer;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Detects nodes whose heartbeats have timed out. It counts only the time in which this process was
 * running, because a paused process misses the heartbeats of healthy nodes too.
 */
final class FailureDetector {
  static final long TIMEOUT_MS = 2000;
  static final long TICK_MS = 50;

  /** A tick that comes later than this shows a pause. */
  private static final long LONGEST_STEP_MS = 200;

  private final Map<Integer, Long> heardAtMs = new HashMap<>();
  private final Set<Integer> gone = new HashSet<>();
  private long lastTickMs;
  private long awakeMs;

  FailureDetector(long nowMs) {
    lastTickMs = nowMs;
  }

  /** A clock that stands still while this process does. */
  long awakeMs() {
    return awakeMs;
  }

  /** Starts the timeout of a node that was not known before. */
  void expect(int node) {
    if (!gone.contains(node)) {
      heardAtMs.putIfAbsent(node, awakeMs);
    }
  }

  void heard(int node) {
    heardAtMs.put(node, awakeMs);
    gone.remove(node);
  }

  /** There is proof that the node's process has ended. */
  void markStopped(int node) {
    heardAtMs.remove(node);
    gone.add(node);
  }

  void forget(int node) {
    heardAtMs.remove(node);
    gone.remove(node);
  }

  /** Returns the nodes that have just timed out. Call it every {@link #TICK_MS}. */
  List<Integer> tick(long nowMs) {
    awakeMs += Math.min(nowMs - lastTickMs, LONGEST_STEP_MS);
    lastTickMs = nowMs;
    List<Integer> silent = new ArrayList<>();
    heardAtMs.forEach(
        (node, atMs) -> {
          if (awakeMs - atMs >= TIMEOUT_MS) {
            silent.add(node);
          }
        });
    silent.forEach(this::markStopped);
    return silent;
  }

  Set<Integer> gone() {
    return Set.copyOf(gone);
  }
}
