package dev.millrace.simulation.cluster;

import dev.millrace.bus.Address;
import dev.millrace.bus.Envelope;
import dev.millrace.bus.Loop;
import dev.millrace.model.BrokerException;
import dev.millrace.model.Workers;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.function.Consumer;

/** The loop of all the verticles of one incarnation of a node. It can freeze, and end. */
public final class SimulatedLoop implements Loop {
  private static final long FIRST_WALL_MS = 1_800_000_000_000L;

  private final SimulatedCluster cluster;
  private final int node;
  private final Runnable afterEachTask;
  private final int clockErrorMs;
  private final int slowestDiskMs;
  private final Map<Address, Consumer<Envelope>> receivers = new HashMap<>();
  private final Set<Long> cancelled = new HashSet<>();
  private final Queue<Runnable> deferred = new ArrayDeque<>();
  private Promise<Void> workersFree;
  private long timers;
  private boolean frozen;
  private boolean ended;

  public SimulatedLoop(SimulatedCluster cluster, int node, Runnable afterEachTask) {
    this.cluster = cluster;
    this.node = node;
    this.afterEachTask = afterEachTask;
    clockErrorMs = 100 * node;
    slowestDiskMs = cluster.random.pick(List.of(10, 100, 600));
  }

  public boolean isRunning() {
    return !frozen && !ended;
  }

  public boolean hasEnded() {
    return ended;
  }

  public void end() {
    ended = true;
  }

  public void freeze() {
    frozen = true;
  }

  public void thaw() {
    frozen = false;
    while (!deferred.isEmpty()) {
      perform(deferred.remove());
    }
  }

  /** Holds up the jobs that workers get from now on, syncs among them, while the loop runs on. */
  public void stallWorkers() {
    if (workersFree == null) {
      workersFree = Promise.promise();
    }
  }

  public void resumeWorkers() {
    Promise<Void> stall = workersFree;
    workersFree = null;
    if (stall != null) {
      stall.complete();
    }
  }

  public void receive(Address to, Envelope envelope) {
    perform(() -> receivers.getOrDefault(to, unheard -> {}).accept(envelope));
  }

  @Override
  public long nowMs() {
    return FIRST_WALL_MS + clockErrorMs + monotonicMs();
  }

  @Override
  public long monotonicMs() {
    return cluster.scheduler.nowMs();
  }

  @Override
  public long randomLong() {
    return cluster.random.id().getLeastSignificantBits();
  }

  @Override
  public UUID randomUuid() {
    return cluster.random.id();
  }

  @Override
  public void endOfTurn(Runnable task) {
    later(0, task);
  }

  @Override
  public void execute(Runnable task) {
    later(0, task);
  }

  @Override
  public long after(long delayMs, Runnable task) {
    long timer = timers++;
    arm(timer, delayMs, task);
    return timer;
  }

  @Override
  public long every(long periodMs, Runnable task) {
    long timer = timers++;
    repeat(timer, periodMs, task);
    return timer;
  }

  @Override
  public void cancel(long timer) {
    cancelled.add(timer);
  }

  @Override
  public Workers diskWorkers() {
    return this::work;
  }

  @Override
  public Workers computeWorkers() {
    return this::work;
  }

  @Override
  public Workers backgroundWorkers() {
    return this::work;
  }

  @Override
  public void send(Address to, Envelope envelope) {
    if (to.node() == node) {
      cluster.scheduler.after(0, () -> receive(to, envelope));
    } else {
      cluster.network.send(to, envelope);
    }
  }

  @Override
  public Future<Void> listen(Address self, Consumer<Envelope> receiver) {
    receivers.put(self, receiver);
    return Future.succeededFuture();
  }

  private void repeat(long timer, long periodMs, Runnable task) {
    arm(
        timer,
        periodMs,
        () -> {
          repeat(timer, periodMs, task);
          task.run();
        });
  }

  private void arm(long timer, long delayMs, Runnable task) {
    later(
        Math.max(delayMs, 1),
        () -> {
          if (!cancelled.remove(timer)) {
            task.run();
          }
        });
  }

  /** A job and its completion are two steps, so that anything can come between them. */
  private <T> Future<T> work(Callable<T> job) {
    if (workersFree != null) {
      return workersFree.future().compose(unused -> work(job));
    }
    Promise<T> done = Promise.promise();
    later(
        cluster.random.delayMs(3, slowestDiskMs),
        () -> {
          int returnMs = cluster.random.between(0, 2);
          try {
            T result = job.call();
            later(returnMs, () -> done.complete(result));
          } catch (IOException | BrokerException failure) {
            later(returnMs, () -> done.fail(failure));
          } catch (Exception bug) {
            throw new AssertionError(Invariant.NOTHING_UNEXPECTED + ": " + bug, bug);
          }
        });
    return done.future();
  }

  private void later(long delayMs, Runnable task) {
    cluster.scheduler.after(delayMs, () -> perform(task));
  }

  private void perform(Runnable task) {
    if (isRunning()) {
      cluster.trace.running(node);
      task.run();
      cluster.trace.throwWhatWasLogged();
      afterEachTask.run();
    } else if (!ended) {
      deferred.add(task);
    }
  }
}
