package dev.millrace.kafka.net;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Bounds the bytes of requests and unsent answers that one loop's connections hold. Past the bound,
 * a connection that holds more than a little stops reading. Those in the middle of a frame take
 * turns to finish it, or else they could hold all the memory and wait for each other for ever.
 */
final class RequestMemory {
  /** So that small requests, such as heartbeats, get through whatever the large ones do. */
  static final int ALLOWANCE_BYTES = 16 << 10;

  /** Large frames go one by one. Modest ones have turns of their own, and do not wait for them. */
  private static final int MODEST_TURNS = 4;

  /** A connection. */
  interface Holder {
    /** Asks it to try again, later in the turn, what it was refused. */
    void reconsider();

    /**
     * Whether it has finished a frame above the allowance before. Such connections have turns of
     * their own, so that a crowd which sends halves of frames does not hold them up.
     */
    default boolean isProven() {
      return false;
    }
  }

  private record Kind(boolean isLarge, boolean isProven) {}

  private record Turn(Kind kind, boolean frameIsWhole) {}

  private final long limitBytes;

  /** In order of arrival, each with the size of the frame that it waits to finish. */
  private final Map<Holder, Integer> stopped = new LinkedHashMap<>();

  private final Map<Holder, Turn> turns = new HashMap<>();
  private long usedBytes;
  private long unsentBytes;
  private volatile boolean isShort;

  RequestMemory(long limitBytes) {
    this.limitBytes = limitBytes;
  }

  /** Any thread may ask. */
  boolean isShort() {
    return isShort;
  }

  /** An answer's size is known only once it is made, so these have a hard bound as well. */
  boolean hasTooMuchUnsent() {
    return unsentBytes > 2 * limitBytes;
  }

  void changeUnsent(long bytes) {
    unsentBytes += bytes;
  }

  boolean hasTurn(Holder holder) {
    return turns.containsKey(holder);
  }

  void change(long bytes) {
    usedBytes += bytes;
    if (isShort != usedBytes > limitBytes) {
      isShort = usedBytes > limitBytes;
      if (!isShort) {
        stopped.keySet().forEach(Holder::reconsider);
        turns.keySet().forEach(Holder::reconsider);
      }
    }
  }

  /**
   * Whether the holder may read on. If not, it is asked to reconsider when that may have changed.
   *
   * @param frameBytes the size of the frame that it must finish to get on, or 0 if it has other
   *     work
   */
  boolean mayRead(Holder holder, long heldBytes, int frameBytes) {
    if (!isShort || heldBytes <= ALLOWANCE_BYTES) {
      forget(holder);
      return true;
    }
    Turn turn = turns.get(holder);
    if (turn != null) {
      if (frameBytes == 0) {
        // The turn lasts until the frame's memory is free again.
        turns.put(holder, new Turn(turn.kind(), true));
        return false;
      }
      if (!turn.frameIsWhole()) {
        return true;
      }
      forget(holder);
    }
    stopped.put(holder, frameBytes);
    return giveTurn(holder, frameBytes);
  }

  /** Passes its turn on, if it has used it. */
  void endTurn(Holder holder) {
    Turn turn = turns.get(holder);
    if (turn != null && turn.frameIsWhole()) {
      forget(holder);
    }
  }

  void forget(Holder holder) {
    if (!stopped.isEmpty()) {
      stopped.remove(holder);
    }
    if (!turns.isEmpty() && turns.remove(holder) != null) {
      // The proven keep their order. Of the others, those that ask least go first.
      List<Holder> waiting = new ArrayList<>(stopped.keySet());
      waiting.sort(
          Comparator.comparingInt(each -> each.isProven() ? 0 : stopped.getOrDefault(each, 0)));
      for (Holder next : waiting) {
        if (giveTurn(next, stopped.getOrDefault(next, 0))) {
          next.reconsider();
        }
      }
    }
  }

  private boolean giveTurn(Holder holder, int frameBytes) {
    boolean isLarge = frameBytes > limitBytes / (2 * MODEST_TURNS);
    var kind = new Kind(isLarge, holder.isProven());
    long taken = turns.values().stream().filter(turn -> turn.kind().equals(kind)).count();
    if (frameBytes == 0 || taken >= (isLarge ? 1 : MODEST_TURNS)) {
      return false;
    }
    stopped.remove(holder);
    turns.put(holder, new Turn(kind, false));
    return true;
  }
}
