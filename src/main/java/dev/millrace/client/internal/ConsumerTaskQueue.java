package dev.millrace.client.internal;

import dev.millrace.client.MillraceException;
import dev.millrace.client.MillraceException.Code;
import dev.millrace.client.internal.common.ClientErrors;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;

/**
 * Tasks that other threads queue for the one that owns a Kafka consumer, which is not thread-safe.
 * Adding a task wakes that thread from {@link #poll} or {@link #await}.
 */
final class ConsumerTaskQueue {
  private static final int MAX_WAITING = 10_000;

  private record Task(Runnable work, CompletableFuture<Void> done) {}

  private final Queue<Task> waiting = new ArrayDeque<>();
  private @Nullable KafkaConsumer<?, ?> polling;
  private boolean signalled;
  private boolean closed;

  synchronized CompletableFuture<Void> add(Runnable work) {
    var done = new CompletableFuture<Void>();
    if (closed) {
      done.completeExceptionally(ClientErrors.closed("subscription"));
    } else if (waiting.size() >= MAX_WAITING) {
      done.completeExceptionally(
          new MillraceException(Code.QUEUE_FULL, MAX_WAITING + " commits and seeks are waiting"));
    } else {
      waiting.add(new Task(work, done));
      wakeup();
    }
    return done;
  }

  /** Ends a {@link #poll} or an {@link #await}. */
  synchronized void wakeup() {
    if (polling != null) {
      polling.wakeup();
      polling = null;
    }
    signal();
  }

  /** Ends an {@link #await}. */
  synchronized void signal() {
    signalled = true;
    notifyAll();
  }

  /**
   * Runs the tasks that are queued now. Later ones are left, so that they cannot starve the poll.
   */
  void runPending() {
    for (Task task : takeAll()) {
      try {
        task.work().run();
        task.done().complete(null);
      } catch (RuntimeException e) {
        task.done().completeExceptionally(e);
      }
    }
  }

  @SuppressWarnings("WaitNotInLoop") // Waking early does no harm.
  synchronized void await(long ms) {
    try {
      if (!signalled) {
        wait(ms);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw ClientErrors.closed("subscription");
    }
    signalled = false;
  }

  <K, V> ConsumerRecords<K, V> poll(KafkaConsumer<K, V> consumer, long ms) {
    boolean idle;
    synchronized (this) {
      idle = waiting.isEmpty();
      polling = idle ? consumer : null;
    }
    try {
      return consumer.poll(Duration.ofMillis(idle ? ms : 0));
    } catch (WakeupException e) {
      return ConsumerRecords.empty();
    } finally {
      stopPolling();
    }
  }

  /** For any consumer call but poll. Repeats the call if a wakeup meant for a poll ends it. */
  <T> T callIgnoringWakeup(Supplier<T> call) {
    stopPolling();
    try {
      return call.get();
    } catch (WakeupException late) {
      return call.get();
    }
  }

  /** As {@link #callIgnoringWakeup}, for a call without a result. */
  void runIgnoringWakeup(Runnable call) {
    callIgnoringWakeup(
        () -> {
          call.run();
          return true;
        });
  }

  void close() {
    synchronized (this) {
      closed = true;
    }
    takeAll()
        .forEach(task -> task.done().completeExceptionally(ClientErrors.closed("subscription")));
  }

  private synchronized void stopPolling() {
    polling = null;
  }

  private synchronized List<Task> takeAll() {
    List<Task> all = List.copyOf(waiting);
    waiting.clear();
    return all;
  }
}
