package dev.millrace.stream.live;

import dev.millrace.model.PartitionId;
import java.util.List;
import java.util.function.IntConsumer;

/** Receives what a topic's tail reads. Called on the tail's loop, which may not be its own. */
interface TailListener {
  /** No further partition is decoded for a round that holds this much. */
  int MAX_ROUND_BYTES = 4 << 20;

  /**
   * Takes one round's spans. The listener calls {@code onQueued} from its own loop, with the number
   * of readers that they are for, and the tail starts no new round before that.
   */
  void onRound(List<LiveSpan> round, FanOutPacing pacing, IntConsumer onQueued);

  /** The tail has stopped reading the partition, because a fetch or decoding failed. */
  void onAbandoned(PartitionId partition);
}
