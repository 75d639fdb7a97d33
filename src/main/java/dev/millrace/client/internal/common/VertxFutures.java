package dev.millrace.client.internal.common;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.util.concurrent.CompletableFuture;

/** Brings results from the client's threads back to the caller's Vert.x context. */
public final class VertxFutures {
  private VertxFutures() {}

  /** Call it on the caller's thread: the future belongs to that context. */
  public static <T> Future<T> onCallerContext(Vertx vertx, CompletableFuture<T> result) {
    var translated = new CompletableFuture<T>();
    Future<T> future = Future.fromCompletionStage(translated, vertx.getOrCreateContext());
    var unused =
        result.whenComplete(
            (value, failure) -> {
              if (failure == null) {
                translated.complete(value);
              } else {
                translated.completeExceptionally(ClientErrors.translate(failure));
              }
            });
    return future;
  }
}
