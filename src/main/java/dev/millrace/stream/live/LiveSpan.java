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
  private final Map<View, CompletableFuture<RenderedRecords>> renderedByView =
      new ConcurrentHashMap<>();
  private @Nullable List<DecodedRecord> records;

  LiveSpan(RecordSpan span) {
    this.span = span;
  }

  RecordSpan span() {
    return span;
  }

  /** Completes on the loop. The first caller for a view renders it, on its own workers. */
  Future<RenderedRecords> render(View view, Loop loop, Workers workers) {
    var created = new CompletableFuture<RenderedRecords>();
    CompletableFuture<RenderedRecords> existing = renderedByView.putIfAbsent(view, created);
    if (existing == null) {
      return workers.run(() -> renderInto(created, view, loop));
    }
    Promise<RenderedRecords> result = Promise.promise();
    var unused =
        existing.whenComplete(
            (rendered, failure) -> loop.execute(() -> result.complete(rendered, failure)));
    return result.future();
  }

  private RenderedRecords renderInto(
      CompletableFuture<RenderedRecords> shared, View view, Loop loop) {
    try {
      RenderedRecords rendered =
          RenderedRecords.of(
              records(), span.from(), span.next(), view, any -> true, loop::monotonicMs);
      shared.complete(rendered);
      return rendered;
    } catch (RuntimeException | Error failure) {
      shared.completeExceptionally(failure);
      throw failure;
    }
  }

  private synchronized List<DecodedRecord> records() {
    if (records == null) {
      records = span.decode();
    }
    return records;
  }
}
