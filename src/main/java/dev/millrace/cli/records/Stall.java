package dev.millrace.cli.records;

import dev.millrace.cli.common.Failure;
import java.util.concurrent.TimeUnit;

/** Ends a read whose records are known to exist and do not come. A consumer would wait for ever. */
final class Stall {
  private static final int SECONDS = 30;

  private long movedNanos = System.nanoTime();

  void check(boolean moved) {
    if (moved) {
      movedNanos = System.nanoTime();
    } else if (System.nanoTime() - movedNanos > TimeUnit.SECONDS.toNanos(SECONDS)) {
      throw new Failure(
          "The remaining records did not come for %d s; see 'millrace topic describe'"
              .formatted(SECONDS));
    }
  }
}
