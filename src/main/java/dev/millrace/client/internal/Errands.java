package dev.millrace.client.internal;

import dev.millrace.client.MillraceException;
import dev.millrace.client.MillraceException.Code;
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
 * Work that other threads have for the one that owns a Kafka consumer, which allows no other.
 * Adding some cuts short that thread's poll or its rest.
 */
final class Errands {
  private static final int MAX_WAITING = 10_000;

  private record Errand(Runnable work, CompletableFuture<Void> done) {}

  private final Queue<Errand> waiting = new ArrayDeque<>();
  private @Nullable KafkaConsumer<?, ?> polling;
  private boolean nudged;
  private boolean closed;

  synchronized CompletableFuture<Void> add(Runnable work) {
    var done = new CompletableFuture<Void>();
    if (closed) {
      done.completeExceptionally(Failures.closed("subscription"));
    } else if (waiting.size() >= MAX_WAITING) {
      done.completeExceptionally(
          new MillraceException(Code.QUEUE_FULL, MAX_WAITING + " commits and seeks are waiting"));
    } else {
      waiting.add(new Errand(work, done));
      interrupt();
    }
    return done;
  }

  /** Ends a poll or a rest. */
  synchronized void interrupt() {
    if (polling != null) {
      polling.wakeup();
      polling = null;
    }
    nudge();
  }

  /** Ends a rest. */
  synchronized void nudge() {
    nudged = true;
    notifyAll();
  }

  /** Runs those that are waiting now. Later ones are left, so that they cannot starve the poll. */
  void run() {
    for (Errand errand : takeAll()) {
      try {
        errand.work().run();
        errand.done().complete(null);
      } catch (RuntimeException e) {
        errand.done().completeExceptionally(e);
      }
    }
  }

  @SuppressWarnings("WaitNotInLoop") // Waking early does no harm.
  synchronized void rest(long ms) {
    try {
      if (!nudged) {
        wait(ms);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw Failures.closed("subscription");
    }
    nudged = false;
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

  /** For any other call of the consumer: a wake-up that just missed its poll would end that one. */
  <T> T ask(Supplier<T> call) {
    stopPolling();
    try {
      return call.get();
    } catch (WakeupException late) {
      return call.get();
    }
  }

  /** As {@link #ask}, for a call without an answer. */
  void undisturbed(Runnable call) {
    ask(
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
        .forEach(errand -> errand.done().completeExceptionally(Failures.closed("subscription")));
  }

  private synchronized void stopPolling() {
    polling = null;
  }

  private synchronized List<Errand> takeAll() {
    List<Errand> all = List.copyOf(waiting);
    waiting.clear();
    return all;
  }
}
