package dev.millrace.log;

import dev.millrace.record.Aborted;
import dev.millrace.record.Batch;
import dev.millrace.record.Marker;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Finds the aborted transactions among some batches from the log itself, on workers. It reads on to
 * their markers, but no further than a forgotten transaction can reach.
 */
final class AbortSearch {
  private static final int STEP_BYTES = 4 << 20;

  private final Aborts aborts;
  private final long fromOffset;
  private final SegmentWalk walk;
  private final Predicate<Batch> isKnown;
  private final List<Aborted> found = new ArrayList<>();

  /** Each producer's first batch that has not met its marker yet. */
  private final Map<Long, Long> undecided = new HashMap<>();

  private long bytesLeft;
  private long upToOffset = Long.MAX_VALUE;

  /**
   * Looks at the batches that make up {@code bytes} from the offset on.
   *
   * @param segments at least up to the last forgotten marker
   */
  AbortSearch(
      LogFolder folder,
      List<SegmentInfo> segments,
      EpochHistory epochs,
      Aborts aborts,
      long fromOffset,
      long bytes) {
    this.aborts = aborts;
    this.fromOffset = fromOffset;
    bytesLeft = bytes;
    isKnown = Aborted.anyOf(aborts.within(fromOffset, Long.MAX_VALUE));
    List<SegmentInfo> ahead =
        segments.stream().filter(each -> each.endOffset() > fromOffset).toList();
    walk = new SegmentWalk(folder, ahead, epochs, fromOffset);
  }

  /** Says whether there is more to do. */
  boolean step() throws IOException {
    return fromOffset < aborts.forgottenBelow() && walk.step(STEP_BYTES, this::visit);
  }

  /** In the order of their markers. One that was found begins at its first batch here. */
  List<Aborted> result(long endOffset) {
    List<Aborted> all = new ArrayList<>(found);
    all.addAll(aborts.within(fromOffset, endOffset));
    all.sort(Comparator.comparingLong(Aborted::markerOffset));
    return all;
  }

  private boolean visit(Batch batch) {
    if (batch.isControl()) {
      Long first = undecided.remove(batch.producerId());
      if (first != null && !Marker.of(batch).commits()) {
        found.add(new Aborted(batch.producerId(), first, batch.baseOffset()));
      }
    } else if (bytesLeft > 0 && batch.isTransactional() && !isKnown.test(batch)) {
      undecided.putIfAbsent(batch.producerId(), batch.baseOffset());
    }
    if (bytesLeft > 0) {
      bytesLeft -= batch.size();
      upToOffset = batch.nextOffset();
    }
    return batch.nextOffset() < aborts.forgottenBelow()
        && (bytesLeft > 0
            || (!undecided.isEmpty()
                && batch.nextOffset() < upToOffset + aborts.longestForgotten()));
  }
}
