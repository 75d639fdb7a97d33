package dev.millrace.stream.catchup;

import dev.millrace.bus.Loop;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Supplier;

/**
 * Limits how many tasks run at once across all loops, first come, first served. The queue is
 * bounded by its users: a subscription waits for two permits at most, and a page for 32.
 */
public final class AsyncSemaphore {
  private final Queue<Runnable> waiting = new ArrayDeque<>();
  private int permits;

  public AsyncSemaphore(int maxConcurrent) {
    permits = maxConcurrent;
  }

  /**
   * Starts the task on the loop once it has a permit, which is held until the task's future
   * completes.
   */
  public <T> Future<T> run(Loop loop, Supplier<Future<T>> task) {
    Promise<Void> permit = Promise.promise();
    Future<T> result = permit.future().compose(unused -> task.get()).andThen(unused -> release());
    acquire(() -> loop.execute(permit::complete));
    return result;
  }

  private synchronized void acquire(Runnable onAcquired) {
    if (permits > 0) {
      permits--;
      onAcquired.run();
    } else {
      waiting.add(onAcquired);
    }
  }

  private synchronized void release() {
    Runnable next = waiting.poll();
    if (next == null) {
      permits++;
    } else {
      next.run();
    }
  }
}
