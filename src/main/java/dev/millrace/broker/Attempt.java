package dev.millrace.broker;

import dev.millrace.model.Refusal;
import io.vertx.core.Future;
import java.util.function.Supplier;

/** Lets a check throw its refusal in code that promises a future. */
public final class Attempt {
  private Attempt() {}

  public static <T> Future<T> of(Supplier<Future<T>> action) {
    try {
      return action.get();
    } catch (Refusal refusal) {
      return Future.failedFuture(refusal);
    }
  }
}
