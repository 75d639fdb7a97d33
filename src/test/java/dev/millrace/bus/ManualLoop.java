package dev.millrace.bus;

import dev.millrace.model.Workers;
import io.vertx.core.Future;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.function.Consumer;

/** Timers on a clock that the test moves, and workers that run at once. It carries no mail. */
public final class ManualLoop implements Loop, Workers {
  private record Timer(long dueMs, long id, Runnable task) {}

  private final Queue<Timer> timers =
      new PriorityQueue<>(Comparator.comparingLong(Timer::dueMs).thenComparingLong(Timer::id));
  private final Random random = new Random(1);
  private long nowMs;
  private long nextId;

  /** Time passes, and no timer runs. */
  public void freeze(long ms) {
    nowMs += ms;
  }

  public void pass(long ms) {
    long endMs = nowMs + ms;
    while (!timers.isEmpty() && timers.element().dueMs() <= endMs) {
      Timer due = timers.remove();
      nowMs = Math.max(nowMs, due.dueMs());
      due.task().run();
    }
    nowMs = Math.max(nowMs, endMs);
  }

  public int timerCount() {
    return timers.size();
  }

  @Override
  public long nowMs() {
    return nowMs;
  }

  @Override
  public long monotonicMs() {
    return nowMs;
  }

  @Override
  public long after(long delayMs, Runnable task) {
    timers.add(new Timer(nowMs + delayMs, nextId, task));
    return nextId++;
  }

  @Override
  public void cancel(long timer) {
    timers.removeIf(each -> each.id() == timer);
  }

  @Override
  public long randomLong() {
    return random.nextLong();
  }

  @Override
  public UUID randomUuid() {
    return new UUID(random.nextLong(), random.nextLong());
  }

  @Override
  public void endOfTurn(Runnable task) {
    after(0, task);
  }

  @Override
  public void execute(Runnable task) {
    after(0, task);
  }

  @Override
  public <T> Future<T> run(Callable<T> job) {
    try {
      return Future.succeededFuture(job.call());
    } catch (Exception failure) {
      return Future.failedFuture(failure);
    }
  }

  @Override
  public Workers diskWorkers() {
    return this;
  }

  @Override
  public Workers computeWorkers() {
    return this;
  }

  @Override
  public Workers backgroundWorkers() {
    return this;
  }

  @Override
  public long every(long periodMs, Runnable task) {
    throw new UnsupportedOperationException();
  }

  @Override
  public void send(Address to, Envelope envelope) {
    throw new UnsupportedOperationException();
  }

  @Override
  public Future<Void> listen(Address self, Consumer<Envelope> receiver) {
    throw new UnsupportedOperationException();
  }
}
