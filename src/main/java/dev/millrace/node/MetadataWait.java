package dev.millrace.node;

import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataView;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/** Lets the thread that starts or stops a node wait for the controller. */
final class MetadataWait {
  private final MetadataView view;

  MetadataWait(MetadataView view) {
    this.view = view;
    view.onChange(this::wake);
  }

  /** Returns whether the condition came to hold in time. */
  synchronized boolean until(Predicate<Metadata> condition, long timeoutMs) {
    long deadlineNanos = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(timeoutMs);
    try {
      while (!condition.test(view.current())) {
        long leftNanos = deadlineNanos - System.nanoTime();
        if (leftNanos <= 0) {
          return false;
        }
        TimeUnit.NANOSECONDS.timedWait(this, leftNanos);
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
