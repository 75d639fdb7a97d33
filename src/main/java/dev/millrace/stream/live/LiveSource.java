package dev.millrace.stream.live;

import dev.millrace.model.PartitionId;

/** Where a feed's spans come from: a topic's tail, or its key table. Called from any loop. */
public interface LiveSource {
  /**
   * The listener gets the partition's spans from the offset on. If the source is already past that
   * offset, the listener first gets an empty span at the source's.
   */
  void follow(SpanListener listener, PartitionId partition, long offset);

  void unfollow(SpanListener listener, PartitionId partition);
}
