package dev.millrace.stream.catchup;

import dev.millrace.stream.render.DecodedChunk;
import dev.millrace.stream.render.RenderedRecords;
import dev.millrace.stream.render.Selection;
import org.jspecify.annotations.Nullable;

/**
 * What a node's catch-up reads have decoded and rendered lately. Thread-safe. All times are from
 * the monotonic clock.
 */
public final class CatchUpCache {
  private static final int LARGE_CHUNK_BYTES = 4 << 20;

  private record RenderKey(PartitionVersion version, Selection selection) {}

  /** Small chunks have a budget of their own, so that a replay of them evicts no large chunk. */
  private final OffsetRangeCache<PartitionVersion, DecodedChunk> smallChunks;

  private final OffsetRangeCache<PartitionVersion, DecodedChunk> largeChunks;
  private final OffsetRangeCache<RenderKey, RenderedRecords> rendered;

  public CatchUpCache(long heapBytes) {
    smallChunks = new OffsetRangeCache<>(Math.min(heapBytes / 16, 32 << 20));
    largeChunks = new OffsetRangeCache<>(Math.min(heapBytes / 8, 256 << 20));
    rendered = new OffsetRangeCache<>(Math.min(heapBytes / 16, 32 << 20));
  }

  public void evictUnusedSince(long cutoffMs) {
    smallChunks.evictUnusedSince(cutoffMs);
    largeChunks.evictUnusedSince(cutoffMs);
    rendered.evictUnusedSince(cutoffMs);
  }

  @Nullable DecodedChunk findChunk(PartitionVersion version, long offset, long nowMs) {
    DecodedChunk large = largeChunks.find(version, offset, nowMs);
    return large != null ? large : smallChunks.find(version, offset, nowMs);
  }

  void putChunk(PartitionVersion version, DecodedChunk chunk, long nowMs) {
    (chunk.bytes() > LARGE_CHUNK_BYTES ? largeChunks : smallChunks)
        .put(version, chunk.from(), chunk.next(), chunk, chunk.bytes(), nowMs);
  }

  @Nullable RenderedRecords findRendered(
      PartitionVersion version, Selection selection, long offset, long nowMs) {
    return rendered.find(new RenderKey(version, selection), offset, nowMs);
  }

  void putRendered(
      PartitionVersion version, Selection selection, RenderedRecords records, long nowMs) {
    var key = new RenderKey(version, selection);
    rendered.put(key, records.from(), records.next(), records, records.bytes(), nowMs);
  }
}
