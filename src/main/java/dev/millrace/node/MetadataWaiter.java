package dev.millrace.node;

import dev.millrace.metadata.MetadataView;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** Lets the thread that starts or stops a node wait for the controller. */
final class MetadataWaiter {
  /** For conditions that depend on more than the metadata. */
  private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

  MetadataWaiter(MetadataView view) {
    view.onChange(this::wake);
  }

  /** Returns whether the condition came to hold in time. */
  synchronized boolean until(BooleanSupplier condition, long timeoutMs) {
    long deadlineNanos = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(timeoutMs);
    try {
      while (!condition.getAsBoolean()) {
        long leftNanos = deadlineNanos - System.nanoTime();
        if (leftNanos <= 0) {
          return false;
        }
        TimeUnit.NANOSECONDS.timedWait(this, Math.min(leftNanos, POLL_NANOS));
      }
      return true;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  private synchronized void wake() {
    notifyAll();
  }
}
