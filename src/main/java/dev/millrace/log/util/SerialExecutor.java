package dev.millrace.log.util;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.function.Supplier;

/** Runs asynchronous tasks one after another, whether or not they succeed. */
public final class SerialExecutor {
  private Future<Void> last = Future.succeededFuture();

  public <T> Future<T> submit(Supplier<Future<T>> task) {
    Promise<T> result = Promise.promise();
    Promise<Void> done = Promise.promise();
    Future<Void> previous = last;
    last = done.future();
    previous
        .transform(ignored -> task.get())
        .onComplete(
            outcome -> {
              try {
                result.handle(outcome);
              } finally {
                done.complete();
              }
            });
    return result.future();
  }

  /** Completes when every task submitted so far has ended. */
  public Future<Void> idle() {
    return last;
  }
}
