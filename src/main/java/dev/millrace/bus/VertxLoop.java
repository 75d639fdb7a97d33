package dev.millrace.bus;

import dev.millrace.model.Workers;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;

/** A {@link Loop} on a Vert.x event loop. */
final class VertxLoop implements Loop {
  private final Context context;
  private final WorkerPools pools;
  private final MessageRouter router;

  VertxLoop(Context context, WorkerPools pools, MessageRouter router) {
    this.router = router;
    this.context = context;
    this.pools = pools;
  }

  @Override
  public long nowMs() {
    return System.currentTimeMillis();
  }

  @Override
  public long monotonicMs() {
    return System.nanoTime() / 1_000_000;
  }

  @Override
  public long randomLong() {
    return ThreadLocalRandom.current().nextLong();
  }

  @Override
  public UUID randomUuid() {
    return UUID.randomUUID();
  }

  @Override
  public void endOfTurn(Runnable task) {
    context.runOnContext(unused -> task.run());
  }

  @Override
  public void execute(Runnable task) {
    try {
      endOfTurn(task);
    } catch (RejectedExecutionException stopped) {
      // The node has stopped, and nobody waits for the task any more.
    }
  }

  @Override
  public long after(long delayMs, Runnable task) {
    return context.owner().setTimer(Math.max(delayMs, 1), unused -> task.run());
  }

  @Override
  public long every(long periodMs, Runnable task) {
    return context.owner().setPeriodic(periodMs, unused -> task.run());
  }

  @Override
  public void cancel(long timer) {
    context.owner().cancelTimer(timer);
  }

  @Override
  public Workers diskWorkers() {
    return workers(pools.disk());
  }

  @Override
  public Workers walWorkers() {
    return workers(pools.wal());
  }

  @Override
  public Workers computeWorkers() {
    return workers(pools.compute());
  }

  @Override
  public Workers backgroundWorkers() {
    return workers(pools.background());
  }

  @Override
  public void send(Address to, Envelope envelope) {
    router.send(context, to, envelope);
  }

  @Override
  public Future<Void> listen(Address self, Consumer<Envelope> receiver) {
    return router.listen(context, self, receiver);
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
