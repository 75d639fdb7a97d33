package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.US_ASCII;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.turbo.TurboFilter;
import ch.qos.logback.core.spi.FilterReply;
import org.jspecify.annotations.Nullable;
import org.slf4j.Marker;

/**
 * Ends the process when memory runs out. Such an error can strike between any two steps, so state
 * in memory is no longer to be trusted, while the files recover as they do from a kill.
 *
 * <p>The JVM's own {@code ExitOnOutOfMemoryError} cannot be set from inside a jar, and misses
 * direct memory. Netty and Vert.x catch every error and log it, so this watches the log, at every
 * level, as well as dying threads.
 */
final class OutOfMemoryGuard extends TurboFilter {
  private static final int MAX_CAUSES = 16;

  /** Encoded in advance, because there may be no memory for that later. */
  private static final byte[] MESSAGE =
      "millrace: out of memory, so stopping at once; allow more with -Xmx or -XX:MaxDirectMemorySize\n"
          .getBytes(US_ASCII);

  private OutOfMemoryGuard() {}

  static void install() {
    OutOfMemoryGuard guard = new OutOfMemoryGuard();
    guard.start();
    Logging.loggers().addTurboFilter(guard);
    Logger log = Logging.loggers().getLogger(OutOfMemoryGuard.class);
    preloadHaltClasses();
    Thread.setDefaultUncaughtExceptionHandler(
        (thread, failure) -> {
          haltIfOutOfMemory(failure);
          log.error("The thread {} failed", thread.getName(), failure);
        });
  }

  @Override
  public FilterReply decide(
      @Nullable Marker marker,
      Logger logger,
      Level level,
      @Nullable String format,
      Object @Nullable [] arguments,
      @Nullable Throwable failure) {
    haltIfOutOfMemory(failure);
    if (arguments != null) {
      for (Object argument : arguments) {
        if (argument instanceof Throwable logged) {
          haltIfOutOfMemory(logged);
        }
      }
    }
    return FilterReply.NEUTRAL;
  }

  /** Loading a class takes memory, so the first call of {@code halt} could itself run out. */
  private static void preloadHaltClasses() {
    haltIfOutOfMemory(new Throwable());
    Runtime runtime = Runtime.getRuntime();
    Thread hook = new Thread(() -> {});
    runtime.addShutdownHook(hook);
    runtime.removeShutdownHook(hook);
  }

  private static void haltIfOutOfMemory(@Nullable Throwable failure) {
    Throwable cause = failure;
    for (int depth = 0; cause != null && depth < MAX_CAUSES; depth++) {
      if (cause instanceof OutOfMemoryError) {
        try {
          System.err.write(MESSAGE, 0, MESSAGE.length);
        } finally {
          Runtime.getRuntime().halt(1);
        }
      }
      cause = cause.getCause();
    }
  }
}
