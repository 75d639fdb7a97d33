package dev.millrace.stream.catchup;

import dev.millrace.broker.Broker;
import dev.millrace.model.Principal;
import dev.millrace.partition.api.PartitionRequest;
import dev.millrace.partition.api.PartitionRequest.Read;
import dev.millrace.partition.api.PartitionRequest.ReadResult;
import dev.millrace.stream.render.DecodedChunk;
import dev.millrace.stream.render.FetchedBatches;
import dev.millrace.stream.render.RecordRenderer;
import dev.millrace.stream.render.RecordSpan;
import dev.millrace.stream.render.RenderedRecords;
import dev.millrace.stream.render.Selection;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.function.Function;
import java.util.function.LongSupplier;

/**
 * Reads the log for one loop's subscribers who are behind, a span at a time. Each read needs one of
 * the node's few permits and runs on the background workers, so a replay never holds up live
 * traffic. What a read decodes and renders is cached, for the subscriber's next read and for other
 * subscribers.
 */
public final class CatchUpReader {
  private final Broker broker;
  private final CatchUpCache cache;
  private final ReadPermits permits;
  private final SpareWorker spare;
  private final LongSupplier clockMs;

  /** The cache, the permits and the spare worker are the node's. */
  public CatchUpReader(Broker broker, CatchUpCache cache, ReadPermits permits, SpareWorker spare) {
    this.broker = broker;
    this.cache = cache;
    this.permits = permits;
    this.spare = spare;
    clockMs = broker.loop()::monotonicMs;
  }

  /** Renders a range that covers the offset. A cached range may begin earlier. */
  public Future<RenderedRecords> render(
      Principal principal, PartitionVersion version, long offset, Selection selection) {
    RenderedRecords cached = cache.findRendered(version, selection, offset, clockMs.getAsLong());
    return cached != null
        ? Future.succeededFuture(cached)
        : readSpan(
            principal,
            version,
            offset,
            DecodedChunk.READ_BYTES,
            selection,
            span -> renderAndCache(version, span, offset, selection));
  }

  /** Runs {@code work} on a worker, with the span that holds the offset. */
  public <T> Future<T> readSpan(
      Principal principal, PartitionVersion version, long offset, Function<RecordSpan, T> work) {
    return readSpan(permits.indexed(), principal, version, offset, DecodedChunk.READ_BYTES, work);
  }

  /** The same, for work that applies the selection's filter. It reads about {@code bytes}. */
  public <T> Future<T> readSpan(
      Principal principal,
      PartitionVersion version,
      long offset,
      int bytes,
      Selection selection,
      Function<RecordSpan, T> work) {
    AsyncSemaphore queue = selection.isIndexed() ? permits.indexed() : permits.unindexed();
    return readSpan(queue, principal, version, offset, bytes, work);
  }

  private <T> Future<T> readSpan(
      AsyncSemaphore queue,
      Principal principal,
      PartitionVersion version,
      long offset,
      int bytes,
      Function<RecordSpan, T> work) {
    return queue.run(
        broker.loop(),
        () ->
            load(principal, version, offset, bytes)
                .compose(
                    chunk ->
                        broker.schemas().resolver().resolve(chunk.schemaIds()).map(chunk::with))
                .compose(
                    chunk -> spare.run(broker.loop(), () -> work.apply(chunk.spanAt(offset)))));
  }

  private Future<DecodedChunk> load(
      Principal principal, PartitionVersion version, long offset, int bytes) {
    DecodedChunk cached = cache.findChunk(version, offset, clockMs.getAsLong());
    if (cached != null) {
      return Future.succeededFuture(cached);
    }
    var read = new Read(version.partition(), PartitionRequest.ANY_EPOCH, offset, bytes, true, true);
    // Unscoped, because the subscription's selection applies the filter that the token forces.
    return broker
        .reads()
        .read(principal.unscoped(), read)
        .compose(result -> spare.run(broker.loop(), () -> decodeAndCache(version, offset, result)));
  }

  /** On a worker. Another read may have decoded the same chunk meanwhile. */
  private DecodedChunk decodeAndCache(PartitionVersion version, long offset, ReadResult result)
      throws IOException {
    DecodedChunk chunk = cache.findChunk(version, offset, clockMs.getAsLong());
    if (chunk != null) {
      result.payload().release();
      return chunk;
    }
    chunk = DecodedChunk.decode(FetchedBatches.copyOf(version.partition(), offset, result));
    cache.putChunk(version, chunk, clockMs.getAsLong());
    return chunk;
  }

  /** On a worker. Another read may have rendered the same range meanwhile. */
  private RenderedRecords renderAndCache(
      PartitionVersion version, RecordSpan span, long offset, Selection selection) {
    RenderedRecords rendered = cache.findRendered(version, selection, offset, clockMs.getAsLong());
    if (rendered == null) {
      rendered = RecordRenderer.render(span, offset, selection, clockMs);
      if (!span.lacksSchemas()) {
        cache.putRendered(version, selection, rendered, clockMs.getAsLong());
      }
    }
    return rendered;
  }
}
