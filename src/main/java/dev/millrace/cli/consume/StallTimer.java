package dev.millrace.cli.consume;

import dev.millrace.cli.common.CommandException;
import java.util.concurrent.TimeUnit;

/**
 * Fails a read whose records are known to exist but do not arrive. A consumer would wait for ever.
 */
final class StallTimer {
  private static final int TIMEOUT_SECONDS = 30;

  private long lastProgressNanos = System.nanoTime();

  void check(boolean progressed) {
    if (progressed) {
      lastProgressNanos = System.nanoTime();
    } else if (System.nanoTime() - lastProgressNanos > TimeUnit.SECONDS.toNanos(TIMEOUT_SECONDS)) {
      throw new CommandException(
          "The remaining records did not come for %d s; see 'millrace topic describe'"
              .formatted(TIMEOUT_SECONDS));
    }
  }
}
