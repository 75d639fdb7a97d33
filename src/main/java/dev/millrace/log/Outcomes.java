package dev.millrace.log;

import dev.millrace.record.Aborted;
import dev.millrace.record.Batch;
import java.io.IOException;
import java.util.List;
import java.util.function.Predicate;

/** Tells a pass of compaction which batches were aborted, for one step of a walk at a time. */
final class Outcomes {
  private final LogFolder folder;
  private final List<SegmentInfo> segments;
  private final EpochHistory epochs;
  private final Aborts aborts;
  private final long newFrom;

  private long searchedFrom = -1;
  private Predicate<Batch> isAborted = batch -> false;

  /** Earlier passes have left no batch of a transaction below {@code newFrom}. */
  Outcomes(Contents log, long newFrom) {
    this.newFrom = newFrom;
    folder = log.folder;
    epochs = log.epochs;
    aborts = log.state.aborts();
    segments = log.between(newFrom, aborts.forgottenBelow());
  }

  /** Takes a step of the walk, during which {@link #isAborted} holds. */
  boolean step(SegmentWalk walk, int maxBytes, SegmentWalk.Visitor visitor) throws IOException {
    long from = Math.max(walk.offset(), newFrom);
    if (from != searchedFrom) {
      var search = new AbortSearch(folder, segments, epochs, aborts, from, maxBytes);
      boolean more = true;
      while (more) {
        more = search.step();
      }
      isAborted = Aborted.anyOf(search.result(Long.MAX_VALUE));
      searchedFrom = from;
    }
    return walk.step(maxBytes, visitor);
  }

  boolean isAborted(Batch batch) {
    return isAborted.test(batch);
  }
}
