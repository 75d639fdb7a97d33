package dev.millrace.stream;

import dev.millrace.bus.Loop;
import dev.millrace.model.Workers;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A span fresh from a tail, on its way to every loop. Each view is rendered once for them all. */
final class LiveSpan {
  private final Span span;
  private final Map<View, CompletableFuture<Rendering>> renderings = new ConcurrentHashMap<>();
  private @Nullable List<Entry> entries;

  LiveSpan(Span span) {
    this.span = span;
  }

  Span span() {
    return span;
  }

  /** Completes on the loop. The first to ask for a view does the work, on its workers. */
  Future<Rendering> render(View view, Loop loop, Workers workers) {
    var mine = new CompletableFuture<Rendering>();
    CompletableFuture<Rendering> earlier = renderings.putIfAbsent(view, mine);
    if (earlier == null) {
      return workers.run(() -> renderInto(mine, view));
    }
    Promise<Rendering> result = Promise.promise();
    var unused =
        earlier.whenComplete(
            (rendering, failure) -> loop.execute(() -> result.complete(rendering, failure)));
    return result.future();
  }

  private Rendering renderInto(CompletableFuture<Rendering> shared, View view) {
    try {
      Rendering rendering = Rendering.of(entries(), span.from(), span.next(), view, any -> true);
      shared.complete(rendering);
      return rendering;
    } catch (RuntimeException | Error failure) {
      shared.completeExceptionally(failure);
      throw failure;
    }
  }

  private synchronized List<Entry> entries() {
    if (entries == null) {
      entries = span.open();
    }
    return entries;
  }
}
