package dev.millrace.client.internal.common;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.client.MillraceException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Supplier;

/** The client's own threads. They are daemons: Vert.x's decide when a program ends. */
public final class DaemonThreads {
  private DaemonThreads() {}

  private static Thread create(String name, Runnable task) {
    Thread thread = new Thread(task, name);
    thread.setDaemon(true);
    return thread;
  }

  /** The pool's threads end when they have been idle for a while. */
  public static ExecutorService pool(String name, int threads, int maxWaiting) {
    var pool =
        new ThreadPoolExecutor(
            threads,
            threads,
            10,
            SECONDS,
            new LinkedBlockingQueue<>(maxWaiting),
            task -> create(name, task));
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }

  /** Fails with {@code QUEUE_FULL} or {@code CLOSED} if the pool does not take the work. */
  public static <T> CompletableFuture<T> submit(ExecutorService pool, Supplier<T> work) {
    try {
      return CompletableFuture.supplyAsync(work, pool);
    } catch (RejectedExecutionException e) {
      return CompletableFuture.failedFuture(
          pool.isShutdown()
              ? ClientErrors.closed("client")
              : new MillraceException(
                  MillraceException.Code.QUEUE_FULL,
                  "Too many calls are waiting; await some of them"));
    }
  }

  /** Runs blocking work on a thread of its own. */
  public static <T> CompletableFuture<T> supply(String name, Supplier<T> work) {
    return CompletableFuture.supplyAsync(work, task -> start(name, task));
  }

  public static void start(String name, Runnable task) {
    create(name, task).start();
  }
}
