package dev.millrace.log.segment;

import dev.millrace.disk.DiskFile;
import dev.millrace.log.format.BatchBoundary;
import dev.millrace.log.format.IndexEntry;
import dev.millrace.log.format.SegmentInfo;
import dev.millrace.model.Workers;
import dev.millrace.record.Batch;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One file of an open log. The file is named by the log end offset at the time that the segment was
 * rolled, so each segment ends where the next starts, and a lost tail can be detected.
 *
 * <p>Only {@link LogSegments} changes what a segment holds, on the event loop. Workers use an
 * {@link #info}, and of the segment itself only the base offset and the volatile fields.
 */
public final class Segment {
  private final SegmentExtent extent;

  /** Whether the file may have changes that no flush, finished or running, covers. */
  private boolean needsFsync;

  /** Those of the changes that this process made. */
  private @Nullable UnsyncedWrites unsynced;

  /** If present, locates the batches from some boundary up to the segment's end. */
  private @Nullable RecentBatches recentBatches;

  /** The position up to which the index has been rebuilt, or is being rebuilt. */
  private long indexRebuiltUpTo;

  /** The latest handle, which may have closed since. */
  private volatile @Nullable SharedFile file;

  /**
   * Set for good once the segment has left the log, so that its file is deleted or soon will be.
   */
  private volatile boolean retired;

  /** Takes the extent over. */
  public Segment(SegmentExtent extent, boolean needsFsync) {
    this.extent = extent;
    this.needsFsync = needsFsync;
  }

  static Segment empty(long baseOffset) {
    return new Segment(SegmentExtent.empty(baseOffset), false);
  }

  public static List<SegmentInfo> infos(List<Segment> segments) {
    return segments.stream().map(Segment::info).toList();
  }

  public long baseOffset() {
    return extent.baseOffset();
  }

  public long endOffset() {
    return extent.endOffset();
  }

  public long size() {
    return extent.size();
  }

  public long firstAppendMs() {
    return extent.firstAppendMs();
  }

  public long lastAppendMs() {
    return extent.lastAppendMs();
  }

  /** Counts from the last append too, so that imported old events do not expire on arrival. */
  public long ageMs(long nowMs) {
    return nowMs - Math.max(extent.maxTimestamp(), extent.lastAppendMs());
  }

  public BatchBoundary end() {
    return extent.end();
  }

  public SegmentInfo info() {
    return extent.info();
  }

  public boolean isRetired() {
    return retired;
  }

  public @Nullable RecentBatches recentBatches() {
    return recentBatches;
  }

  /** Sends all reads of the batches so far to workers, which validate them. */
  public void dropRecentBatches() {
    recentBatches = null;
  }

  /**
   * Claims the job of rebuilding the index up to {@code endPosition}, unless an earlier rebuild
   * covers the position that the index lacked. So a bad index is not rebuilt for every read.
   */
  public boolean tryStartIndexRebuild(long unindexedPosition, long endPosition) {
    if (unindexedPosition < indexRebuiltUpTo) {
      return false;
    }
    indexRebuiltUpTo = endPosition;
    return true;
  }

  /**
   * A new reference to the segment's file, or null if that is not open. Any thread may call this.
   */
  public @Nullable SharedFile retainFileIfOpen() {
    SharedFile shared = file;
    return shared != null && shared.tryRetain() ? shared : null;
  }

  /** Wraps a newly opened handle of the segment's file. Any thread may call this. */
  public SharedFile share(DiskFile opened, Workers workers) {
    return new SharedFile(opened, baseOffset(), this::isRetired, workers);
  }

  /**
   * Accounts for a batch written at the end of the file, after this many bytes to the whole log.
   */
  void append(Batch header, long nowMs, long logAppendedBytes) {
    if (recentBatches == null) {
      recentBatches = new RecentBatches(extent.end(), logAppendedBytes);
    }
    recentBatches.add(extent, header, nowMs);
    extent.add(header, nowMs);
  }

  void skip(DamagedRange missing, long nowMs) {
    extent.skip(missing, nowMs);
    recentBatches = null;
  }

  /** Returns whether any batch is still recent. */
  boolean expireRecentBatches(long nowMs, long logAppendedBytes) {
    if (recentBatches != null && !recentBatches.expire(nowMs, logAppendedBytes)) {
      recentBatches = null;
    }
    return recentBatches != null;
  }

  void truncateTo(BatchBoundary end, long maxTimestampBefore) {
    extent.truncateTo(end, maxTimestampBefore);
    recentBatches = null;
  }

  void beginWrite(SharedFile handle) {
    needsFsync = true;
    if (unsynced == null) {
      unsynced = new UnsyncedWrites(handle, end());
    }
  }

  /** What a flush has to do here, which is then the caller's to do. Null if there is nothing. */
  @Nullable DirtySegment takeDirty() {
    List<IndexEntry> indexEntries = extent.takePendingIndexEntries();
    if (!needsFsync && indexEntries.isEmpty()) {
      return null;
    }
    var dirty = new DirtySegment(this, needsFsync, unsynced, end(), indexEntries);
    needsFsync = false;
    unsynced = null;
    return dirty;
  }

  /** Takes back the fsync that a flush did not get to. */
  void restoreDirty(DirtySegment dirty) {
    needsFsync |= dirty.needsFsync();
    if (dirty.writes() != null) {
      unsynced = dirty.writes();
    }
  }

  void attach(SharedFile opened) {
    file = opened;
  }

  void retire() {
    retired = true;
  }
}
