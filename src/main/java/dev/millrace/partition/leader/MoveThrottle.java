package dev.millrace.partition.leader;

import dev.millrace.bus.Loop;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Paces one session's {@linkplain ReplicaFetch#isThrottled throttled} fetches. They read in turn,
 * one at a time. As many bytes as producers have added to a partition are free, so every backlog
 * shrinks and a move ends however fast the partition is written.
 */
final class MoveThrottle {
  /** Time that was lost to a late timer or a slow read is made up, to this much. */
  private static final long MAX_CATCH_UP_MS = 10;

  private final Loop loop;
  private final MoveRates rates;
  private final int leader;
  private final int follower;
  private final Consumer<ReplicaFetch> onTurn;
  private final Set<ReplicaFetch> waiting = new LinkedHashSet<>();

  /** The fetch whose turn it is, until its read ends. */
  private @Nullable ReplicaFetch current;

  private double nextTurnAtMs = Double.NEGATIVE_INFINITY;
  private boolean isTimerSet;

  MoveThrottle(
      Loop loop, MoveRates rates, int leader, int follower, Consumer<ReplicaFetch> onTurn) {
    this.loop = loop;
    this.rates = rates;
    this.leader = leader;
    this.follower = follower;
    this.onTurn = onTurn;
  }

  void awaitTurn(ReplicaFetch fetch) {
    if (!fetch.equals(current)) {
      waiting.add(fetch);
      startNextTurn();
    }
  }

  int maxReadBytes(ReplicaFetch fetch) {
    return fetch.equals(current)
        ? (int) Math.min(ReplicaFetch.MAX_READ_BYTES, rates.readBytes() + fetch.freeBytes())
        : ReplicaFetch.MAX_READ_BYTES;
  }

  void onSent(ReplicaFetch fetch, int bytes) {
    if (fetch.equals(current)) {
      rates.recordSent(bytes);
      nextTurnAtMs =
          Math.max(nextTurnAtMs, (double) (loop.monotonicMs() - MAX_CATCH_UP_MS))
              + rates.durationMs(bytes - fetch.takeFreeBytes(bytes), leader, follower);
      remove(fetch);
    }
  }

  /** The fetch may read at once. If it is its turn, that read still ends the turn. */
  void stopWaiting(ReplicaFetch fetch) {
    waiting.remove(fetch);
  }

  void remove(ReplicaFetch fetch) {
    stopWaiting(fetch);
    if (fetch.equals(current)) {
      current = null;
      startNextTurn();
    }
  }

  private void startNextTurn() {
    if (current != null || isTimerSet || waiting.isEmpty()) {
      return;
    }
    double waitMs = nextTurnAtMs - (double) loop.monotonicMs();
    if (waitMs > 0) {
      isTimerSet = true;
      loop.after(
          (long) Math.ceil(waitMs),
          () -> {
            isTimerSet = false;
            startNextTurn();
          });
    } else {
      ReplicaFetch next = waiting.iterator().next();
      waiting.remove(next);
      current = next;
      onTurn.accept(next);
    }
  }
}
