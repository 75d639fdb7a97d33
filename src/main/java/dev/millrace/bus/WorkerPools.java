package dev.millrace.bus;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A node's worker threads. The queues need no bound of their own, since each user has only a few
 * jobs in flight. The threads are never interrupted, because an interrupt closes the file that a
 * thread is using.
 */
public record WorkerPools(
    ExecutorService disk, ExecutorService wal, ExecutorService compute, ExecutorService background)
    implements AutoCloseable {
  private static final int DISK_THREADS = 16;

  /** One compute job may decompress a batch of the largest size, so the heap limits them too. */
  private static final long HEAP_BYTES_PER_COMPUTE_THREAD = 256L << 20;

  public static WorkerPools create() {
    Runtime runtime = Runtime.getRuntime();
    long fitInHeap = Math.max(1, runtime.maxMemory() / HEAP_BYTES_PER_COMPUTE_THREAD);
    int computeThreads = (int) Math.min(runtime.availableProcessors(), fitInHeap);
    return new WorkerPools(
        pool("disk", DISK_THREADS),
        // Each event loop has at most one job here.
        Executors.newCachedThreadPool(threads("wal")),
        pool("compute", computeThreads),
        pool("background", Math.max(1, computeThreads / 2)));
  }

  @Override
  public void close() {
    disk.shutdown();
    wal.shutdown();
    compute.shutdown();
    background.shutdown();
  }

  private static ExecutorService pool(String name, int threads) {
    var pool =
        new ThreadPoolExecutor(
            threads, threads, 1, TimeUnit.MINUTES, new LinkedBlockingQueue<>(), threads(name));
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }

  private static ThreadFactory threads(String name) {
    var numbers = new AtomicInteger();
    return job -> {
      Thread thread = new Thread(job, "millrace-" + name + "-" + numbers.getAndIncrement());
      thread.setDaemon(true);
      return thread;
    };
  }
}
