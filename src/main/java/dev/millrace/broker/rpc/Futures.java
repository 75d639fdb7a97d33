package dev.millrace.broker.rpc;

import dev.millrace.model.BrokerException;
import io.vertx.core.Future;
import java.util.function.Supplier;

/** Lets a check throw a {@link BrokerException} in code that returns a future. */
public final class Futures {
  private Futures() {}

  public static <T> Future<T> attempt(Supplier<Future<T>> action) {
    try {
      return action.get();
    } catch (BrokerException error) {
      return Future.failedFuture(error);
    }
  }
}
