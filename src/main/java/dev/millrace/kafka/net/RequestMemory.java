package dev.millrace.kafka.net;

import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Bounds the bytes of requests and unsent responses that one loop's connections hold. Past the
 * bound, a connection that holds more than its allowance stops reading. Connections in the middle
 * of a frame get permits, a few at a time, to finish it. Otherwise they could hold all the memory
 * and deadlock.
 */
final class RequestMemory {
  /** So that small requests, such as heartbeats, get through whatever the large ones do. */
  static final int ALLOWANCE_BYTES = 16 << 10;

  /**
   * Large frames get one permit at a time. Smaller frames have permits of their own, and do not
   * wait for large ones.
   */
  private static final int SMALL_FRAME_PERMITS = 4;

  /** A connection, as far as its memory is concerned. */
  interface Holder {
    /** Makes the connection retry, later in this loop turn, what it was denied. */
    void retry();

    /**
     * Whether the connection has completed a frame above the allowance before. Such connections
     * have permits of their own, so that many clients that send half a frame cannot hold them up.
     */
    default boolean hasSentLargeFrame() {
      return false;
    }
  }

  private record Kind(boolean isLarge, boolean hasSentLargeFrame) {}

  private record Permit(Kind kind, boolean frameIsComplete) {}

  /**
   * A frame that waits to be finished. Permits go by weighted fair queuing, so a frame overtakes
   * larger ones, which may belong to clients that have stalled, and none waits for ever.
   */
  private record Waiting(int frameBytes, long finishTag) {}

  private final long limitBytes;
  private final Map<Holder, Waiting> paused = new LinkedHashMap<>();

  /** The bytes that each waiting frame would have had so far, if they all shared the permits. */
  private long virtualTime;

  private final Map<Holder, Permit> permits = new HashMap<>();
  private long usedBytes;
  private long unsentBytes;
  private volatile boolean isShort;

  RequestMemory(long limitBytes) {
    this.limitBytes = limitBytes;
  }

  /** Any thread may call this. */
  boolean isShort() {
    return isShort;
  }

  /**
   * A response's size is known only once it is built, so unsent responses have a hard bound as
   * well.
   */
  boolean hasTooMuchUnsent() {
    return unsentBytes > 2 * limitBytes;
  }

  void addUnsentBytes(long bytes) {
    unsentBytes += bytes;
  }

  boolean hasPermit(Holder holder) {
    return permits.containsKey(holder);
  }

  void addUsedBytes(long bytes) {
    usedBytes += bytes;
    if (isShort != usedBytes > limitBytes) {
      isShort = usedBytes > limitBytes;
      if (!isShort) {
        paused.keySet().forEach(Holder::retry);
        permits.keySet().forEach(Holder::retry);
      }
    }
  }

  /**
   * Whether the holder may keep reading. If not, its {@link Holder#retry} is called when that may
   * have changed.
   *
   * @param frameBytes the size of the frame that it must finish to make progress, or 0 if it has
   *     other work
   */
  boolean mayRead(Holder holder, long heldBytes, int frameBytes) {
    if (!isShort || heldBytes <= ALLOWANCE_BYTES) {
      remove(holder);
      return true;
    }
    Permit permit = permits.get(holder);
    if (permit != null) {
      if (frameBytes == 0) {
        // The permit is held until the frame's memory is free again.
        permits.put(holder, new Permit(permit.kind(), true));
        return false;
      }
      if (!permit.frameIsComplete()) {
        return true;
      }
      remove(holder);
    }
    Waiting waiting = paused.get(holder);
    if (waiting == null || waiting.frameBytes() != frameBytes) {
      paused.put(holder, new Waiting(frameBytes, virtualTime + frameBytes));
    }
    return grantPermit(holder, frameBytes);
  }

  /** Releases the holder's permit, if its frame is complete. */
  void releasePermit(Holder holder) {
    Permit permit = permits.get(holder);
    if (permit != null && permit.frameIsComplete()) {
      remove(holder);
    }
  }

  void remove(Holder holder) {
    if (!paused.isEmpty()) {
      paused.remove(holder);
    }
    if (!permits.isEmpty() && permits.remove(holder) != null) {
      List<Map.Entry<Holder, Waiting>> queue =
          paused.entrySet().stream()
              .map(Map.Entry::copyOf)
              .sorted(Comparator.comparingLong(each -> each.getValue().finishTag()))
              .toList();
      for (Map.Entry<Holder, Waiting> next : queue) {
        if (grantPermit(next.getKey(), next.getValue().frameBytes())) {
          next.getKey().retry();
        }
      }
    }
  }

  private boolean grantPermit(Holder holder, int frameBytes) {
    boolean isLarge = frameBytes > limitBytes / (2 * SMALL_FRAME_PERMITS);
    var kind = new Kind(isLarge, holder.hasSentLargeFrame());
    long taken = permits.values().stream().filter(permit -> permit.kind().equals(kind)).count();
    if (frameBytes == 0 || taken >= (isLarge ? 1 : SMALL_FRAME_PERMITS)) {
      return false;
    }
    virtualTime += frameBytes / paused.size();
    paused.remove(holder);
    permits.put(holder, new Permit(kind, false));
    return true;
  }
}
