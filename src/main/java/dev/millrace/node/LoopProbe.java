package dev.millrace.node;

import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;

/** Measures how late its event loop runs a timer, which is how long all its other work waits. */
final class LoopProbe extends VerticleBase {
  private static final long PERIOD_MS = 100;

  private final LongConsumer delayNanos;

  LoopProbe(LongConsumer delayNanos) {
    this.delayNanos = delayNanos;
  }

  @Override
  public Future<?> start() {
    probe();
    return Future.succeededFuture();
  }

  private void probe() {
    long dueNanos = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(PERIOD_MS);
    vertx.setTimer(
        PERIOD_MS,
        unused -> {
          delayNanos.accept(Math.max(0, System.nanoTime() - dueNanos));
          probe();
        });
  }
}
