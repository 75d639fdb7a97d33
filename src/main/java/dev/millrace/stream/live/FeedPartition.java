package dev.millrace.stream.live;

import dev.millrace.model.PartitionId;

/** A partition that a feed follows. */
final class FeedPartition {
  final PartitionId id;

  /** How far the feed has routed it. Never goes back. */
  long position;

  /** How many audiences have followers in it. */
  int audiences;

  FeedPartition(PartitionId id, long position) {
    this.id = id;
    this.position = position;
  }
}
