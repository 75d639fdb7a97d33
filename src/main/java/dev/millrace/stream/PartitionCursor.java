package dev.millrace.stream;

import dev.millrace.model.PartitionId;
import dev.millrace.stream.live.LiveFeed;
import dev.millrace.stream.live.LiveReader;
import dev.millrace.stream.render.RenderedRecords;
import dev.millrace.stream.snapshot.PartitionSnapshot;
import org.jspecify.annotations.Nullable;

/**
 * A subscription's position in one partition, which is all that a slow subscriber holds. A cursor
 * is live while it follows a feed, and otherwise catches up, possibly through a snapshot.
 */
final class PartitionCursor implements LiveReader {
  /** Receives what the feed sends to a live cursor. */
  interface Listener {
    void onLiveRecords(PartitionCursor cursor, RenderedRecords rendered);

    void onDetached(PartitionCursor cursor);
  }

  private final PartitionId partition;
  private final int cohort;
  private final Listener listener;

  /** The next offset to read. */
  private long offset;

  /** The value of {@link #offset} that the sink last received. */
  private long reportedOffset;

  /** Whether the record at {@link #offset} is known to be one to deliver. */
  private boolean isAtRecord;

  /** Set while the cursor is live. */
  private @Nullable LiveFeed feed;

  /** Set while the cursor is within a snapshot. */
  private @Nullable PartitionSnapshot snapshot;

  /** When the first storage error since the last successful read came. Null if none has. */
  private @Nullable Long storageErrorSinceMs;

  PartitionCursor(PartitionId partition, long offset, int cohort, Listener listener) {
    this.partition = partition;
    this.offset = offset;
    this.cohort = cohort;
    this.listener = listener;
    reportedOffset = offset;
  }

  @Override
  public PartitionId partition() {
    return partition;
  }

  @Override
  public long offset() {
    return offset;
  }

  @Override
  public int cohort() {
    return cohort;
  }

  @Override
  public void onRecords(RenderedRecords rendered) {
    // The cursor may have unfollowed while an earlier reader of its cohort was served.
    if (feed != null) {
      listener.onLiveRecords(this, rendered);
    }
  }

  @Override
  public void onDetached() {
    listener.onDetached(this);
  }

  boolean isAtRecord() {
    return isAtRecord;
  }

  /** Moves to the rendered record with this index, or past the whole range if there is none. */
  void advanceTo(RenderedRecords rendered, int index) {
    isAtRecord = index < rendered.count();
    offset = isAtRecord ? rendered.offset(index) : rendered.next();
  }

  /** Moves past records that were deleted before they were read. */
  void skipTo(long logStartOffset) {
    offset = logStartOffset;
    isAtRecord = false;
  }

  long reportedOffset() {
    return reportedOffset;
  }

  boolean isReported() {
    return reportedOffset == offset;
  }

  void markReported() {
    reportedOffset = offset;
  }

  /** Goes live, or returns false if the feed is already past the cursor. */
  boolean follow(LiveFeed candidate, long lastStableOffset) {
    feed = candidate.follow(this, lastStableOffset) ? candidate : null;
    return feed != null;
  }

  void unfollow() {
    if (feed != null) {
      feed.unfollow(this);
      feed = null;
    }
  }

  @Nullable PartitionSnapshot snapshot() {
    return snapshot;
  }

  /** The cursor releases the snapshot when it ends. */
  void beginSnapshot(PartitionSnapshot scanned) {
    snapshot = scanned;
  }

  /** Within a snapshot, moves to its next record, and ends the snapshot after its last. */
  void seekInSnapshot() {
    if (snapshot != null) {
      offset = snapshot.firstFrom(offset);
      if (snapshot.isCompleteAt(offset)) {
        endSnapshot();
      }
    }
  }

  void endSnapshot() {
    if (snapshot != null) {
      snapshot.release();
      snapshot = null;
    }
  }

  /** Returns for how long reads have been failing with storage errors. */
  long onStorageError(long nowMs) {
    if (storageErrorSinceMs == null) {
      storageErrorSinceMs = nowMs;
    }
    return nowMs - storageErrorSinceMs;
  }

  void clearStorageError() {
    storageErrorSinceMs = null;
  }
}
