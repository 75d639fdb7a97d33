package dev.millrace.stream.timeline;

import dev.millrace.stream.seek.StartOffsets;
import java.util.HashMap;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * What a timeline reads of each partition. An offset names the place just before its record, so the
 * same offsets serve both directions.
 *
 * @param from where reading begins
 * @param to where it ends. A partition that begins at or beyond this has nothing to read.
 */
public record TimelineRange(
    SortedMap<Integer, Long> from, SortedMap<Integer, Long> to, boolean isBackward) {
  public static TimelineRange forward(StartOffsets start, Map<Integer, Long> until) {
    Map<Integer, Long> stops = new HashMap<>(until);
    stops.replaceAll((index, stop) -> Math.max(stop, start.offsets().getOrDefault(index, stop)));
    return new TimelineRange(start.offsets(), lowered(start.ends(), stops), false);
  }

  /** An {@code until} below the log's start is kept, so that the reader is told of the gap. */
  public static TimelineRange backward(
      StartOffsets start, SortedMap<Integer, Long> logStarts, Map<Integer, Long> until) {
    SortedMap<Integer, Long> to = new TreeMap<>(logStarts);
    to.replaceAll(until::getOrDefault);
    SortedMap<Integer, Long> from = lowered(start.offsets(), start.ends());
    return new TimelineRange(from, lowered(to, from), true);
  }

  private static SortedMap<Integer, Long> lowered(
      SortedMap<Integer, Long> offsets, Map<Integer, Long> limits) {
    SortedMap<Integer, Long> lowered = new TreeMap<>(offsets);
    lowered.replaceAll((index, offset) -> Math.min(offset, limits.getOrDefault(index, offset)));
    return lowered;
  }
}
