package dev.millrace.stream;

import dev.millrace.stream.catchup.AsyncSemaphore;
import dev.millrace.stream.catchup.OffsetRangeCache;
import dev.millrace.stream.catchup.PartitionVersion;
import dev.millrace.stream.live.TailRegistry;
import dev.millrace.stream.render.DecodedChunk;
import dev.millrace.stream.render.RenderedRecords;
import dev.millrace.stream.render.View;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;

/** What the subscriptions on all of a node's loops have in common. */
public final class SharedStreamState {
  private static final long HEAP_BYTES = Runtime.getRuntime().maxMemory();
  private static final int HISTORY_STEPS_AT_ONCE = 4;
  private static final int SNAPSHOT_SCANS_AT_ONCE = 2;

  public record RenderKey(PartitionVersion edition, View view) {}

  public final AsyncSemaphore historyTurns = new AsyncSemaphore(HISTORY_STEPS_AT_ONCE);
  public final AsyncSemaphore snapshotTurns = new AsyncSemaphore(SNAPSHOT_SCANS_AT_ONCE);

  /** How many more offsets the snapshots that wait to be read may hold, at eight bytes each. */
  public final AtomicLong snapshotKeysLeft = new AtomicLong(HEAP_BYTES / 16 / Long.BYTES);

  /** Ordinary stretches have a budget of their own, so that a replay does not churn a large one. */
  public final OffsetRangeCache<PartitionVersion, DecodedChunk> smallStretches =
      new OffsetRangeCache<>(Math.min(HEAP_BYTES / 16, 32 << 20));

  public final OffsetRangeCache<PartitionVersion, DecodedChunk> largeStretches =
      new OffsetRangeCache<>(Math.min(HEAP_BYTES / 8, 256 << 20));

  public final OffsetRangeCache<RenderKey, RenderedRecords> renderings =
      new OffsetRangeCache<>(Math.min(HEAP_BYTES / 16, 32 << 20));

  private final List<TailRegistry> tails = new CopyOnWriteArrayList<>();

  void add(TailRegistry ofOneLoop) {
    tails.add(ofOneLoop);
  }

  /** The loop that reads the topic's tail for the whole node. */
  TailRegistry homeOf(UUID topicId) {
    return tails.get(Math.floorMod(topicId.hashCode(), tails.size()));
  }

  void dropUnusedFor(long ms) {
    smallStretches.evictUnusedFor(ms);
    largeStretches.evictUnusedFor(ms);
    renderings.evictUnusedFor(ms);
  }
}
