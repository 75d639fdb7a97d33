package dev.millrace.stream;

import dev.millrace.bus.Loop;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Supplier;

/**
 * Lets only so many tasks run at once across all loops, first come first served. The queue is
 * bounded by its users: a subscription waits for one turn at a time.
 */
final class Turns {
  private final Queue<Runnable> waiting = new ArrayDeque<>();
  private int free;

  Turns(int atOnce) {
    free = atOnce;
  }

  /** Starts the task on the loop when its turn comes. The turn lasts until its future completes. */
  <T> Future<T> run(Loop loop, Supplier<Future<T>> task) {
    Promise<Void> turn = Promise.promise();
    Future<T> result = turn.future().compose(unused -> task.get()).andThen(unused -> pass());
    await(() -> loop.execute(turn::complete));
    return result;
  }

  private synchronized void await(Runnable begin) {
    if (free > 0) {
      free--;
      begin.run();
    } else {
      waiting.add(begin);
    }
  }

  private synchronized void pass() {
    Runnable next = waiting.poll();
    if (next == null) {
      free++;
    } else {
      next.run();
    }
  }
}
