package dev.millrace.log;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.function.Supplier;

/** Runs asynchronous jobs one after another, whether or not they succeed. */
final class Chores {
  private Future<Void> last = Future.succeededFuture();

  <T> Future<T> submit(Supplier<Future<T>> chore) {
    Promise<T> result = Promise.promise();
    Promise<Void> done = Promise.promise();
    Future<Void> previous = last;
    last = done.future();
    previous
        .transform(ignored -> chore.get())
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

  /** Completes when all that was submitted so far has ended. */
  Future<Void> idle() {
    return last;
  }
}
