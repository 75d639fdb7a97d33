package dev.millrace.kafka.net;

import dev.millrace.kafka.net.RequestMemory.Holder;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * Bounds the Produce requests that one loop has started. One that names many partitions takes far
 * more memory once started than as bytes, so reading less is not enough. Past the bound,
 * connections start one request each, in order of arrival.
 */
final class ProduceAdmission {
  private final long limitBytes;
  private final Set<Holder> waiting = new LinkedHashSet<>();
  private long startedBytes;

  ProduceAdmission(long limitBytes) {
    this.limitBytes = limitBytes;
  }

  /**
   * Whether the holder may start a request. If not, its {@link Holder#retry} is called when it is
   * first in line.
   */
  boolean admit(Holder holder) {
    if (waiting.isEmpty() && startedBytes <= limitBytes) {
      return true;
    }
    waiting.add(holder);
    if (startedBytes > limitBytes || !waiting.iterator().next().equals(holder)) {
      return false;
    }
    leave(holder);
    return true;
  }

  /** For a holder that has nothing to start. */
  void leave(Holder holder) {
    if (!waiting.isEmpty() && waiting.remove(holder)) {
      wakeFirst();
    }
  }

  void onStarted(int bytes) {
    startedBytes += bytes;
  }

  void onFinished(int bytes) {
    startedBytes -= bytes;
    wakeFirst();
  }

  private void wakeFirst() {
    if (!waiting.isEmpty() && startedBytes <= limitBytes) {
      waiting.iterator().next().retry();
    }
  }
}
