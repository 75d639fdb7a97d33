package dev.millrace.stream;

import dev.millrace.model.PartitionId;
import org.jspecify.annotations.Nullable;

/** A subscription's place in one partition. This is all that a slow reader holds. */
final class Cursor {
  final Subscription subscription;
  final PartitionId partition;

  /** The next offset to look at. */
  long offset;

  /** The last that the sink has heard of {@link #offset}. */
  long reported;

  /** Set while it is at the end of the partition and takes live records. */
  @Nullable Feed feed;

  /** Set while it is within a snapshot. */
  Snapshots.@Nullable Selection selection;

  /** Whether the record at {@link #offset} is known to be one to send. */
  boolean isAtRecord;

  Cursor(Subscription subscription, PartitionId partition, long offset) {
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
