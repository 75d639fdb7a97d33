package dev.millrace.stream.live;

import dev.millrace.bus.Loop;
import dev.millrace.model.Workers;
import dev.millrace.stream.render.DecodedRecord;
import dev.millrace.stream.render.RecordSpan;
import dev.millrace.stream.render.RenderedRecords;
import dev.millrace.stream.render.View;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A span just read by a tail and shared by every loop. Each view is rendered once for all of them.
 */
final class LiveSpan {
  private final RecordSpan span;
  private final Map<View, CompletableFuture<RenderedRecords>> renderings =
      new ConcurrentHashMap<>();
  private @Nullable List<DecodedRecord> entries;

  LiveSpan(RecordSpan span) {
    this.span = span;
  }

  RecordSpan span() {
    return span;
  }

  /** Completes on the loop. The first caller for a view renders it, on its own workers. */
  Future<RenderedRecords> render(View view, Loop loop, Workers workers) {
    var mine = new CompletableFuture<RenderedRecords>();
    CompletableFuture<RenderedRecords> earlier = renderings.putIfAbsent(view, mine);
    if (earlier == null) {
      return workers.run(() -> renderInto(mine, view));
    }
    Promise<RenderedRecords> result = Promise.promise();
    var unused =
        earlier.whenComplete(
            (rendering, failure) -> loop.execute(() -> result.complete(rendering, failure)));
    return result.future();
  }

  private RenderedRecords renderInto(CompletableFuture<RenderedRecords> shared, View view) {
    try {
      RenderedRecords rendering =
          RenderedRecords.of(entries(), span.from(), span.next(), view, any -> true);
      shared.complete(rendering);
      return rendering;
    } catch (RuntimeException | Error failure) {
      shared.completeExceptionally(failure);
      throw failure;
    }
  }

  private synchronized List<DecodedRecord> entries() {
    if (entries == null) {
      entries = span.decode();
    }
    return entries;
  }
}
