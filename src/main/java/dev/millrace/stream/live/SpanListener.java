package dev.millrace.stream.live;

import dev.millrace.model.PartitionId;
import java.util.List;

/**
 * Receives what a {@link LiveSource} reads. Called on the source's loop, which may not be its own.
 */
public interface SpanListener {
  /** Takes spans in the order in which the source read them. */
  void onSpans(List<LiveSpan> spans);

  /** The source has forgotten the listener for this partition, whose readers must catch up. */
  void onAbandoned(PartitionId partition);

  /** Whether the listener has so much left to do that the source should wait. */
  boolean isBacklogged();

  /** How many readers it serves, counted once for each partition. */
  int readers();
}
