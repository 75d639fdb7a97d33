package dev.millrace.stream.catchup;

import dev.millrace.broker.Broker;
import dev.millrace.model.Principal;
import dev.millrace.model.Workers;
import dev.millrace.partition.api.PartitionRequest;
import dev.millrace.partition.api.PartitionRequest.Read;
import dev.millrace.stream.PartitionCursor;
import dev.millrace.stream.SharedStreamState;
import dev.millrace.stream.render.DecodedChunk;
import dev.millrace.stream.render.RecordSpan;
import dev.millrace.stream.render.RenderedRecords;
import dev.millrace.stream.render.View;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.function.Function;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Serves readers who are behind, one span at a time. The steps take turns across the node and run
 * on the background workers, so a replay never holds up live traffic. What a step decodes and
 * renders is cached, for the reader's next step and for other readers.
 */
public final class CatchUpReader {
  private static final int LARGE_CHUNK_BYTES = 4 << 20;

  private final Broker broker;
  private final SharedStreamState shared;
  private final Workers workers;

  public CatchUpReader(Broker broker, SharedStreamState shared) {
    this.broker = broker;
    this.shared = shared;
    workers = broker.loop().backgroundWorkers();
  }

  /** A rendering that covers the cursor's offset. */
  public Future<RenderedRecords> render(
      Principal principal, PartitionCursor cursor, PartitionVersion version, View view) {
    long offset = cursor.offset;
    LongPredicate wanted = cursor.selection;
    if (wanted != null) {
      // For this reader alone, so it is not kept.
      return readSpan(
          principal,
          version,
          offset,
          span -> RenderedRecords.of(span.decode(), offset, span.next(), view, wanted));
    }
    var key = new SharedStreamState.RenderKey(version, view);
    RenderedRecords ready = shared.renderings.find(key, offset);
    if (ready != null) {
      return Future.succeededFuture(ready);
    }
    return readSpan(
        principal,
        version,
        offset,
        span -> {
          RenderedRecords rendering = shared.renderings.find(key, offset);
          if (rendering == null) {
            rendering = RenderedRecords.of(span.decode(), offset, span.next(), view, any -> true);
            shared.renderings.put(key, offset, rendering.next(), rendering, rendering.bytes());
          }
          return rendering;
        });
  }

  /** Runs {@code work} on a worker, with the span that holds the offset. */
  public <T> Future<T> readSpan(
      Principal principal, PartitionVersion version, long offset, Function<RecordSpan, T> work) {
    return shared.historyTurns.run(
        broker.loop(),
        () ->
            load(principal, version, offset)
                .compose(decoded -> workers.run(() -> work.apply(decoded.spanAt(offset)))));
  }

  private Future<DecodedChunk> load(Principal principal, PartitionVersion version, long offset) {
    DecodedChunk ready = cached(version, offset);
    if (ready != null) {
      return Future.succeededFuture(ready);
    }
    var read =
        new Read(
            version.partition(),
            PartitionRequest.ANY_EPOCH,
            offset,
            DecodedChunk.READ_BYTES,
            true,
            true);
    // The subscription's view has the token's filter.
    return broker
        .reads()
        .read(principal.unscoped(), read)
        .compose(chunk -> workers.run(() -> decode(version, offset, chunk)));
  }

  private DecodedChunk decode(
      PartitionVersion version, long offset, PartitionRequest.ReadResult chunk) throws IOException {
    DecodedChunk alreadyDecoded = cached(version, offset);
    if (alreadyDecoded != null) {
      chunk.payload().release();
      return alreadyDecoded;
    }
    DecodedChunk decoded = DecodedChunk.decode(version.partition(), offset, chunk);
    (decoded.bytes() > LARGE_CHUNK_BYTES ? shared.largeStretches : shared.smallStretches)
        .put(version, decoded.from(), decoded.next(), decoded, decoded.bytes());
    return decoded;
  }

  private @Nullable DecodedChunk cached(PartitionVersion version, long offset) {
    DecodedChunk large = shared.largeStretches.find(version, offset);
    return large != null ? large : shared.smallStretches.find(version, offset);
  }
}
