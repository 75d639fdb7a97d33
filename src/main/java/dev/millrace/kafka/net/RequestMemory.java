package dev.millrace.kafka.net;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the bytes of requests that one loop's connections hold. Past the bound, a connection that
 * holds more than a little stops reading. One at a time is let on to finish its frame, or else
 * half-read frames could hold all the memory and wait for each other for ever.
 */
final class RequestMemory {
  /** So that small requests, such as heartbeats, get through whatever the large ones do. */
  private static final int ALLOWANCE_BYTES = 16 << 10;

  /** A connection. */
  interface Holder {
    /** Asks it to call {@link #mayRead} again. */
    void reconsiderReading();
  }

  private final long limitBytes;
  private final Set<Holder> stopped = new LinkedHashSet<>();
  private @Nullable Holder letOn;
  private long usedBytes;
  private volatile boolean isShort;

  RequestMemory(long limitBytes) {
    this.limitBytes = limitBytes;
  }

  boolean isShort() {
    return isShort;
  }

  void change(long bytes) {
    boolean wasFull = usedBytes > limitBytes;
    usedBytes += bytes;
    isShort = usedBytes > limitBytes;
    if (wasFull && usedBytes <= limitBytes) {
      wakeStopped();
    }
  }

  /**
   * Whether the holder may read on. If not, it is asked to reconsider when that may have changed.
   *
   * @param onlyPartial whether all that it holds is a frame that cannot go until more is read
   */
  @SuppressWarnings("ReferenceEquality") // A holder is itself.
  boolean mayRead(Holder holder, long heldBytes, boolean onlyPartial) {
    if (holder == letOn && !onlyPartial && heldBytes > ALLOWANCE_BYTES) {
      // Its frame is whole, and its turn ends only when that memory is free again.
      return usedBytes <= limitBytes;
    }
    if (usedBytes <= limitBytes || heldBytes <= ALLOWANCE_BYTES) {
      forget(holder);
      return true;
    }
    if (letOn == null && onlyPartial) {
      letOn = holder;
      stopped.remove(holder);
    }
    if (holder != letOn) {
      stopped.add(holder);
    }
    return holder == letOn;
  }

  @SuppressWarnings("ReferenceEquality") // A holder is itself.
  void forget(Holder holder) {
    if (!stopped.isEmpty()) {
      stopped.remove(holder);
    }
    if (holder == letOn) {
      letOn = null;
      wakeStopped();
    }
  }

  private void wakeStopped() {
    List.copyOf(stopped).forEach(Holder::reconsiderReading);
  }
}
