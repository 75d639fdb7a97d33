package dev.millrace.log;

import dev.millrace.record.Batch;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One file of a log. It is named by the log's end offset when it was begun, so each segment ends at
 * the offset where the next starts, and a lost tail shows. Workers touch only the volatile fields.
 */
final class Segment {
  final long baseOffset;
  long endOffset;
  long size;
  long maxTimestamp;
  long firstAppendMs;
  long lastAppendMs;

  /** Whether it was written to since the last flush began. */
  boolean unsynced;

  /** How far a rebuild of the index has gone, or is going. */
  long reindexedSize;

  @Nullable RecentBatches recent;

  /** The latest handle, which may have closed since. */
  volatile @Nullable SharedFile file;

  /** Whether it has left the log, so that its file is deleted or soon will be. */
  volatile boolean retired;

  private List<Mark> unindexed = List.of();
  private long lastMarkPosition;

  Segment(SegmentInfo info) {
    baseOffset = info.baseOffset();
    endOffset = info.endOffset();
    size = info.size();
    maxTimestamp = info.maxTimestamp();
    firstAppendMs = info.firstAppendMs();
    lastAppendMs = info.lastAppendMs();
  }

  static Segment empty(long baseOffset) {
    return new Segment(SegmentInfo.empty(baseOffset));
  }

  /** Accounts for a batch that now lies at the end of the file. */
  void add(Batch header, long nowMs) {
    if (size - lastMarkPosition >= SegmentIndex.INTERVAL_BYTES) {
      if (unindexed.isEmpty()) {
        unindexed = new ArrayList<>();
      }
      unindexed.add(new Mark(endOffset, size, maxTimestamp, Mark.fingerprintOf(header)));
      lastMarkPosition = size;
    }
    maxTimestamp = Math.max(maxTimestamp, header.newestRecordTime());
    grow(header.nextOffset(), size + header.size(), nowMs);
  }

  /** Moves the end, also over damage: its bytes stay, and its offsets stay used. */
  void grow(long newEndOffset, long newSize, long nowMs) {
    if (size == 0) {
      firstAppendMs = nowMs;
    }
    lastAppendMs = Math.max(lastAppendMs, nowMs);
    endOffset = newEndOffset;
    size = newSize;
  }

  /** The index entries that were made since the last call. */
  List<Mark> takeUnindexed() {
    List<Mark> marks = unindexed;
    unindexed = List.of();
    return marks;
  }

  /** Counting from the last append too keeps imported old events from expiring on arrival. */
  long ageMs(long nowMs) {
    return nowMs - Math.max(maxTimestamp, lastAppendMs);
  }

  Boundary end() {
    return new Boundary(endOffset, size);
  }

  SegmentInfo info() {
    return new SegmentInfo(baseOffset, endOffset, size, maxTimestamp, firstAppendMs, lastAppendMs);
  }
}
