package dev.millrace.cli.common;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/**
 * Gives a command time to clean up after Ctrl-C or SIGTERM. Unlike with {@link StopSignal}, the
 * process then exits even if the command is blocked, and its exit code shows the signal.
 */
public final class ShutdownHook implements AutoCloseable {
  private final CountDownLatch closed = new CountDownLatch(1);
  private final Thread hook;
  private volatile boolean triggered;

  /**
   * For a command that polls {@link #triggered}. The process waits up to {@code timeout} for {@link
   * #close}.
   */
  public ShutdownHook(Duration timeout) {
    this(timeout, () -> {});
  }

  /** For a command that may be blocked. {@code onShutdown} runs on the hook's thread. */
  public ShutdownHook(Runnable onShutdown) {
    this(Duration.ZERO, onShutdown);
  }

  /** For a command that {@code onShutdown} wakes, and that then cleans up by itself. */
  public ShutdownHook(Duration timeout, Runnable onShutdown) {
    hook = new Thread(() -> runHook(timeout, onShutdown), "interruption");
    Runtime.getRuntime().addShutdownHook(hook);
  }

  public boolean triggered() {
    return triggered;
  }

  @Override
  public void close() {
    closed.countDown();
    try {
      Runtime.getRuntime().removeShutdownHook(hook);
    } catch (IllegalStateException alreadyShuttingDown) {
      // The hook has run, or is running.
    }
  }

  private void runHook(Duration timeout, Runnable onShutdown) {
    triggered = true;
    onShutdown.run();
    try {
      closed.await(timeout.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
