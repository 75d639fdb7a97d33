package dev.millrace.log.segment;

import dev.millrace.log.format.BatchBoundary;
import dev.millrace.log.format.IndexEntry;
import dev.millrace.log.format.SegmentIndex;
import dev.millrace.log.format.SegmentInfo;
import dev.millrace.record.Batch;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One file of a log. It is named by the log's end offset when it was begun, so each segment ends at
 * the offset where the next starts, and a lost tail shows. Workers touch only the volatile fields.
 */
public final class Segment {
  public final long baseOffset;
  public long endOffset;
  public long size;
  public long maxTimestamp;
  public long firstAppendMs;
  public long lastAppendMs;

  /** Whether it was written to since the last flush began. */
  public boolean unsynced;

  /** How far a rebuild of the index has gone, or is going. */
  public long reindexedSize;

  public @Nullable RecentBatches recent;

  /** The latest handle, which may have closed since. */
  volatile @Nullable SharedFile file;

  /** Whether it has left the log, so that its file is deleted or soon will be. */
  public volatile boolean retired;

  private List<IndexEntry> pendingIndexEntries = List.of();
  private long lastIndexedPosition;

  public Segment(SegmentInfo info) {
    baseOffset = info.baseOffset();
    endOffset = info.endOffset();
    size = info.size();
    maxTimestamp = info.maxTimestamp();
    firstAppendMs = info.firstAppendMs();
    lastAppendMs = info.lastAppendMs();
  }

  public static Segment empty(long baseOffset) {
    return new Segment(SegmentInfo.empty(baseOffset));
  }

  /** Accounts for a batch that now lies at the end of the file. */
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

  /** Moves the end, also over damage: its bytes stay, and its offsets stay used. */
  public void grow(long newEndOffset, long newSize, long nowMs) {
    if (size == 0) {
      firstAppendMs = nowMs;
    }
    lastAppendMs = Math.max(lastAppendMs, nowMs);
    endOffset = newEndOffset;
    size = newSize;
  }

  /** The index entries that were made since the last call. */
  public List<IndexEntry> takePendingIndexEntries() {
    List<IndexEntry> entries = pendingIndexEntries;
    pendingIndexEntries = List.of();
    return entries;
  }

  /** Counting from the last append too keeps imported old events from expiring on arrival. */
  public long ageMs(long nowMs) {
    return nowMs - Math.max(maxTimestamp, lastAppendMs);
  }

  public BatchBoundary end() {
    return new BatchBoundary(endOffset, size);
  }

  public SegmentInfo info() {
    return new SegmentInfo(baseOffset, endOffset, size, maxTimestamp, firstAppendMs, lastAppendMs);
  }
}
