package dev.millrace.log;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.model.Workers;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;

/**
 * Workers that run only when the test steps them, in a seeded order. A job and its completion are
 * two steps.
 */
public final class ManualWorkers implements Workers {
  private final Random random;
  private final List<Runnable> pending = new ArrayList<>();

  public ManualWorkers(long seed) {
    random = new Random(seed);
  }

  @Override
  public <T> Future<T> run(Callable<T> job) {
    Promise<T> promise = Promise.promise();
    pending.add(
        () -> {
          try {
            T result = job.call();
            pending.add(() -> promise.complete(result));
          } catch (Exception failure) {
            pending.add(() -> promise.fail(failure));
          }
        });
    return promise.future();
  }

  public boolean step() {
    if (pending.isEmpty()) {
      return false;
    }
    pending.remove(random.nextInt(pending.size())).run();
    return true;
  }

  public void drain() {
    for (int steps = 0; step(); steps++) {
      assertThat(steps).as("work comes to an end").isLessThan(1_000_000);
    }
  }

  public <T> Future<T> finish(Future<T> future) {
    while (!future.isComplete()) {
      assertThat(step()).as("an unfinished future has work behind it").isTrue();
    }
    return future;
  }
}
