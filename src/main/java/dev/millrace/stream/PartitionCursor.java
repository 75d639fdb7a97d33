package dev.millrace.stream;

import dev.millrace.model.PartitionId;
import dev.millrace.stream.catchup.ReadRetries;
import dev.millrace.stream.live.Follower;
import dev.millrace.stream.live.LiveFeed;
import dev.millrace.stream.live.LiveReader;
import dev.millrace.stream.render.RenderedRecords;
import org.jspecify.annotations.Nullable;

/**
 * A subscription's position in one partition, which is all that a slow subscriber holds. A cursor
 * is live while it follows a feed, and otherwise catches up.
 */
final class PartitionCursor implements Follower.Listener {
  private final Subscription subscription;
  private final PartitionId partition;

  /** The next offset to read. While the cursor is live, the feed may have passed more for it. */
  private long offset;

  /** The value of {@link #offset} that the sink last received. */
  private long reportedOffset;

  /** Whether the sink has been told the offset since the last {@link #takeRecentlyReported}. */
  private boolean isRecentlyReported;

  /** Whether the record at {@link #offset} is known to be one to deliver. */
  private boolean isAtRecord;

  /** Set while the cursor is live. */
  private @Nullable Follower follower;

  /** Made on first use, since most cursors are only ever live. */
  private @Nullable ReadRetries retries;

  PartitionCursor(Subscription subscription, PartitionId partition, long offset) {
    this.subscription = subscription;
    this.partition = partition;
    this.offset = offset;
    reportedOffset = offset;
  }

  PartitionId partition() {
    return partition;
  }

  int index() {
    return partition.index();
  }

  long offset() {
    return offset;
  }

  @Override
  public void onRecords(RenderedRecords rendered) {
    subscription.onLiveRecords(this, rendered);
  }

  @Override
  public void onDetached(long position) {
    follower = null;
    skipTo(position);
    subscription.onDetached(this);
  }

  boolean isAtRecord() {
    return isAtRecord;
  }

  /** Moves to the rendered record with this index, or past the whole range if there is none. */
  void advanceTo(RenderedRecords rendered, int index) {
    isAtRecord = index < rendered.count();
    offset = isAtRecord ? rendered.offset(index) : rendered.next();
  }

  /** Moves past records that are gone, or not for this reader. Never goes back. */
  void skipTo(long next) {
    if (next > offset) {
      offset = next;
      isAtRecord = false;
    }
  }

  /** Starts over at an offset that the sink has been told. */
  void restartAt(long start) {
    offset = start;
    reportedOffset = start;
    isAtRecord = false;
  }

  /** Moves past the records that the feed has not offered, as they were for others. */
  void syncWithFeed() {
    if (follower != null) {
      skipTo(follower.position());
    }
  }

  long reportedOffset() {
    return reportedOffset;
  }

  boolean isReported() {
    return reportedOffset == offset;
  }

  void markReported() {
    reportedOffset = offset;
    isRecentlyReported = true;
  }

  boolean takeRecentlyReported() {
    boolean was = isRecentlyReported;
    isRecentlyReported = false;
    return was;
  }

  /** Goes live, or returns false if the feed is already past the cursor. */
  boolean follow(LiveFeed feed, LiveReader reader, long lastStableOffset) {
    follower = feed.follow(reader, index(), offset, lastStableOffset, this);
    return follower != null;
  }

  void unfollow() {
    if (follower != null) {
      syncWithFeed();
      follower.cancel();
      follower = null;
    }
  }

  ReadRetries retries() {
    if (retries == null) {
      retries = new ReadRetries(partition);
    }
    return retries;
  }
}
