package dev.millrace.stream;

import dev.millrace.model.PartitionId;
import dev.millrace.stream.live.LiveFeed;
import dev.millrace.stream.snapshot.SnapshotScanner;
import org.jspecify.annotations.Nullable;

/** A subscription's place in one partition. This is all that a slow reader holds. */
public final class PartitionCursor {
  public final Subscription subscription;
  public final PartitionId partition;

  /** The next offset to look at. */
  public long offset;

  /** The last that the sink has heard of {@link #offset}. */
  long reported;

  /** Set while it is at the end of the partition and takes live records. */
  @Nullable LiveFeed feed;

  /** Set while it is within a snapshot. */
  public SnapshotScanner.@Nullable Selection selection;

  /** Whether the record at {@link #offset} is known to be one to send. */
  boolean isAtRecord;

  PartitionCursor(Subscription subscription, PartitionId partition, long offset) {
    this.subscription = subscription;
    this.partition = partition;
    this.offset = offset;
    reported = offset;
  }

  void unfollow() {
    if (feed != null) {
      feed.unfollow(this);
      feed = null;
    }
  }

  void endSnapshot() {
    if (selection != null) {
      selection.release();
      selection = null;
    }
  }
}
