package dev.millrace.bus;

import dev.millrace.model.Workers;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;

/** One verticle's event loop, with its clocks and timers and the ways off it and back. */
public final class Loop {
  private final Context context;
  private final WorkerPools pools;

  public Loop(Context context, WorkerPools pools) {
    this.context = context;
    this.pools = pools;
  }

  public Vertx vertx() {
    return context.owner();
  }

  /** Wall-clock time, for what is stored or shown. */
  public long nowMs() {
    return System.currentTimeMillis();
  }

  /** Time that never jumps, for timeouts. */
  public long steadyMs() {
    return System.nanoTime() / 1_000_000;
  }

  /** Runs the task once the sockets and messages that are ready now have been handled. */
  public void endOfTurn(Runnable task) {
    context.runOnContext(unused -> task.run());
  }

  /** Runs the task on this loop. Unlike the rest, this may be called from any thread. */
  public void execute(Runnable task) {
    try {
      endOfTurn(task);
    } catch (RejectedExecutionException stopped) {
      // The node has stopped, and nobody waits for the task any more.
    }
  }

  /** Returns an id for {@link #cancel}. */
  public long after(long delayMs, Runnable task) {
    return vertx().setTimer(Math.max(delayMs, 1), unused -> task.run());
  }

  /** Returns an id for {@link #cancel}. It also ends with the verticle. */
  public long every(long periodMs, Runnable task) {
    return vertx().setPeriodic(periodMs, unused -> task.run());
  }

  public void cancel(long timer) {
    vertx().cancelTimer(timer);
  }

  /** For work that waits on a disk. */
  public Workers diskWorkers() {
    return workers(pools.disk());
  }

  /** For work that needs a core, or much memory, for long: decompressing, compiling, encoding. */
  public Workers computeWorkers() {
    return workers(pools.compute());
  }

  /** For long computing that live traffic must not have to wait behind, such as a replay. */
  public Workers backgroundWorkers() {
    return workers(pools.background());
  }

  private Workers workers(Executor pool) {
    return new Workers() {
      @Override
      public <T> Future<T> run(Callable<T> job) {
        Promise<T> done = Promise.promise();
        pool.execute(() -> complete(job, done));
        return done.future();
      }
    };
  }

  private <T> void complete(Callable<T> job, Promise<T> done) {
    try {
      T result = job.call();
      execute(() -> done.complete(result));
    } catch (Exception failure) {
      execute(() -> done.fail(failure));
    } catch (Error fatal) {
      execute(() -> done.fail(fatal));
      throw fatal;
    }
  }
}
