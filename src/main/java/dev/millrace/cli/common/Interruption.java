package dev.millrace.cli.common;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/**
 * Gives a command a moment to put things in order after Ctrl-C or SIGTERM. Unlike with {@link
 * StopSignal}, the process then ends whatever it is blocked in, and its exit code shows the signal.
 */
public final class Interruption implements AutoCloseable {
  private final CountDownLatch closed = new CountDownLatch(1);
  private final Thread hook;
  private volatile boolean came;

  /** For a command that watches {@link #came}. The process waits this long for {@link #close}. */
  public Interruption(Duration patience) {
    this(patience, () -> {});
  }

  /** For a command that may be blocked. The last words are said on another thread. */
  public Interruption(Runnable lastWords) {
    this(Duration.ZERO, lastWords);
  }

  private Interruption(Duration patience, Runnable lastWords) {
    hook = new Thread(() -> end(patience, lastWords), "interruption");
    Runtime.getRuntime().addShutdownHook(hook);
  }

  public boolean came() {
    return came;
  }

  @Override
  public void close() {
    closed.countDown();
    try {
      Runtime.getRuntime().removeShutdownHook(hook);
    } catch (IllegalStateException alreadyEnding) {
      // The hook has run, or is running.
    }
  }

  private void end(Duration patience, Runnable lastWords) {
    came = true;
    lastWords.run();
    try {
      closed.await(patience.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
