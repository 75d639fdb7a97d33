package dev.millrace.stream;

import dev.millrace.broker.Broker;
import dev.millrace.model.Principal;
import dev.millrace.model.Workers;
import dev.millrace.partition.PartitionRequest;
import dev.millrace.partition.PartitionRequest.Read;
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
final class History {
  private static final int LARGE_STRETCH_BYTES = 4 << 20;

  private final Broker broker;
  private final SharedStreams shared;
  private final Workers workers;

  History(Broker broker, SharedStreams shared) {
    this.broker = broker;
    this.shared = shared;
    workers = broker.loop().backgroundWorkers();
  }

  /** A rendering that covers the cursor's offset. */
  Future<Rendering> render(Principal who, Cursor cursor, Edition edition, View view) {
    long offset = cursor.offset;
    LongPredicate wanted = cursor.selection;
    if (wanted != null) {
      // For this reader alone, so it is not kept.
      return step(
          who,
          edition,
          offset,
          span -> Rendering.of(span.open(), offset, span.next(), view, wanted));
    }
    var key = new SharedStreams.Shown(edition, view);
    Rendering ready = shared.renderings.find(key, offset);
    if (ready != null) {
      return Future.succeededFuture(ready);
    }
    return step(
        who,
        edition,
        offset,
        span -> {
          Rendering rendering = shared.renderings.find(key, offset);
          if (rendering == null) {
            rendering = Rendering.of(span.open(), offset, span.next(), view, any -> true);
            shared.renderings.put(key, offset, rendering.next(), rendering, rendering.bytes());
          }
          return rendering;
        });
  }

  /** Runs {@code work} on a worker, with the span that holds the offset. */
  <T> Future<T> step(Principal who, Edition edition, long offset, Function<Span, T> work) {
    return shared.historyTurns.run(
        broker.loop(),
        () ->
            load(who, edition, offset)
                .compose(stretch -> workers.run(() -> work.apply(stretch.spanAt(offset)))));
  }

  private Future<Stretch> load(Principal who, Edition edition, long offset) {
    Stretch ready = cached(edition, offset);
    if (ready != null) {
      return Future.succeededFuture(ready);
    }
    var read =
        new Read(
            edition.partition(),
            PartitionRequest.ANY_EPOCH,
            offset,
            Stretch.READ_BYTES,
            true,
            true);
    // The subscription's view has the token's filter.
    return broker
        .reads()
        .read(who.unscoped(), read)
        .compose(chunk -> workers.run(() -> decode(edition, offset, chunk)));
  }

  private Stretch decode(Edition edition, long offset, PartitionRequest.Chunk chunk)
      throws IOException {
    Stretch meanwhile = cached(edition, offset);
    if (meanwhile != null) {
      chunk.payload().release();
      return meanwhile;
    }
    Stretch stretch = Stretch.decode(edition.partition(), offset, chunk);
    (stretch.bytes() > LARGE_STRETCH_BYTES ? shared.largeStretches : shared.smallStretches)
        .put(edition, stretch.from(), stretch.next(), stretch, stretch.bytes());
    return stretch;
  }

  private @Nullable Stretch cached(Edition edition, long offset) {
    Stretch large = shared.largeStretches.find(edition, offset);
    return large != null ? large : shared.smallStretches.find(edition, offset);
  }
}
