package dev.millrace.broker.rpc;

import dev.millrace.model.BrokerException;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.Iterator;
import java.util.function.Function;
import java.util.function.Supplier;

/** Helpers for code that returns futures. */
public final class Futures {
  private Futures() {}

  /** Runs the step for one item after another, up to the first that fails. */
  public static <T> Future<Void> forEach(Iterable<T> items, Function<T, Future<?>> step) {
    Promise<Void> done = Promise.promise();
    goOn(items.iterator(), step, done);
    return done.future();
  }

  /**
   * A loop, since steps that are complete at once would overflow the stack if they were chained.
   */
  private static <T> void goOn(Iterator<T> items, Function<T, Future<?>> step, Promise<Void> done) {
    while (items.hasNext()) {
      T item = items.next();
      Future<?> result = attempt(() -> step.apply(item).mapEmpty());
      if (!result.succeeded()) {
        result.onComplete(unused -> goOn(items, step, done), done::fail);
        return;
      }
    }
    done.complete();
  }

  /** Lets a check throw a {@link BrokerException}. */
  public static <T> Future<T> attempt(Supplier<Future<T>> action) {
    try {
      return action.get();
    } catch (BrokerException error) {
      return Future.failedFuture(error);
    }
  }
}
