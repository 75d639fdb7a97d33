package dev.millrace.log.segment;

import dev.millrace.log.format.BatchBoundary;
import dev.millrace.log.format.IndexEntry;
import dev.millrace.log.format.SegmentIndex;
import dev.millrace.log.format.SegmentInfo;
import dev.millrace.record.Batch;
import java.util.ArrayList;
import java.util.List;

/**
 * How far a segment's file reaches, in offsets, bytes and time, with the index entries that are not
 * written yet. Whoever writes or scans the file builds this up batch by batch. Once a {@link
 * Segment} has taken an extent over, only that segment changes it.
 */
public final class SegmentExtent {
  private final long baseOffset;

  /** Never below {@link #baseOffset}. */
  private long endOffset;

  private long size;
  private long maxTimestamp;
  private long firstAppendMs;
  private long lastAppendMs;

  /** In order of position, all below {@link #size}. */
  private List<IndexEntry> pendingIndexEntries = List.of();

  private long lastIndexedPosition;

  public SegmentExtent(SegmentInfo info) {
    baseOffset = info.baseOffset();
    endOffset = info.endOffset();
    size = info.size();
    maxTimestamp = info.maxTimestamp();
    firstAppendMs = info.firstAppendMs();
    lastAppendMs = info.lastAppendMs();
  }

  public static SegmentExtent empty(long baseOffset) {
    return new SegmentExtent(SegmentInfo.empty(baseOffset));
  }

  /** Accounts for the next batch of the file. */
  public void add(Batch header, long nowMs) {
    if (size - lastIndexedPosition >= SegmentIndex.INTERVAL_BYTES) {
      if (pendingIndexEntries.isEmpty()) {
        pendingIndexEntries = new ArrayList<>();
      }
      pendingIndexEntries.add(
          new IndexEntry(endOffset, size, maxTimestamp, IndexEntry.fingerprintOf(header)));
      lastIndexedPosition = size;
    }
    maxTimestamp = Math.max(maxTimestamp, header.maxRecordTimestamp());
    grow(header.nextOffset(), size + header.size(), nowMs);
  }

  /** Moves the end over damage, whose bytes stay and whose offsets are never reused. */
  public void skip(DamagedRange damage, long nowMs) {
    grow(damage.to().offset(), Math.max(size, damage.to().position()), nowMs);
  }

  /**
   * Makes a compacted segment as old as its sources, so that compaction does not delay retention.
   */
  public void inheritAppendTimes(List<SegmentInfo> sources) {
    firstAppendMs = sources.get(0).firstAppendMs();
    lastAppendMs = sources.stream().mapToLong(SegmentInfo::lastAppendMs).max().orElse(0);
  }

  /** The index entries that were made since the last call. */
  public List<IndexEntry> takePendingIndexEntries() {
    List<IndexEntry> entries = pendingIndexEntries;
    pendingIndexEntries = List.of();
    return entries;
  }

  void truncateTo(BatchBoundary end, long maxTimestampBefore) {
    endOffset = end.offset();
    size = end.position();
    maxTimestamp = maxTimestampBefore;
    pendingIndexEntries = List.of();
  }

  public long baseOffset() {
    return baseOffset;
  }

  public long endOffset() {
    return endOffset;
  }

  public long size() {
    return size;
  }

  long maxTimestamp() {
    return maxTimestamp;
  }

  long firstAppendMs() {
    return firstAppendMs;
  }

  long lastAppendMs() {
    return lastAppendMs;
  }

  public BatchBoundary end() {
    return new BatchBoundary(endOffset, size);
  }

  public SegmentInfo info() {
    return new SegmentInfo(baseOffset, endOffset, size, maxTimestamp, firstAppendMs, lastAppendMs);
  }

  private void grow(long newEndOffset, long newSize, long nowMs) {
    if (size == 0) {
      firstAppendMs = nowMs;
    }
    lastAppendMs = Math.max(lastAppendMs, nowMs);
    endOffset = newEndOffset;
    size = newSize;
  }
}
