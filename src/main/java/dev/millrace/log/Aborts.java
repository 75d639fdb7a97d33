package dev.millrace.log;

import dev.millrace.record.Aborted;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * The aborted transactions of a log that are kept in memory: the newest, which most readers ask
 * for, and the longest, which would be slow to find. An {@link AbortSearch} finds the others.
 *
 * @param known in the order of their markers
 * @param forgottenBelow every transaction whose marker is at or past this offset is known
 * @param longestForgotten every transaction that spans more offsets is known
 */
public record Aborts(List<Aborted> known, long forgottenBelow, long longestForgotten) {
  public static final Aborts NONE = new Aborts(List.of(), 0, 0);

  static final int MAX_KNOWN = 1024;
  private static final int NEWEST_KEPT = MAX_KNOWN / 2;
  private static final int LONGEST_KEPT = MAX_KNOWN / 4;

  public Aborts with(Aborted latest) {
    List<Aborted> more = new ArrayList<>(known.size() + 1);
    more.addAll(known);
    more.add(latest);
    if (more.size() <= MAX_KNOWN) {
      return new Aborts(more, forgottenBelow, longestForgotten);
    }
    List<Aborted> older = more.subList(0, more.size() - NEWEST_KEPT);
    older.sort(Comparator.comparingLong(Aborted::span));
    List<Aborted> dropped = older.subList(0, older.size() - LONGEST_KEPT);
    long below = forgottenBelow;
    long longest = longestForgotten;
    for (Aborted each : dropped) {
      below = Math.max(below, each.markerOffset() + 1);
      longest = Math.max(longest, each.span());
    }
    dropped.clear();
    more.sort(Comparator.comparingLong(Aborted::markerOffset));
    return new Aborts(more, below, longest);
  }

  /** Without those whose marker is below this offset, because their records are gone. */
  public Aborts from(long offset) {
    int gone = countBelow(offset);
    boolean isAllKnown = forgottenBelow <= offset;
    if (gone == 0 && (forgottenBelow == 0 || !isAllKnown)) {
      return this;
    }
    List<Aborted> left = List.copyOf(known.subList(gone, known.size()));
    return isAllKnown ? new Aborts(left, 0, 0) : new Aborts(left, forgottenBelow, longestForgotten);
  }

  boolean hasNoneFrom(long offset) {
    return forgottenBelow <= offset && countBelow(offset) == known.size();
  }

  /** The known ones that reach into this range. */
  List<Aborted> within(long fromOffset, long upToOffset) {
    return known.subList(countBelow(fromOffset), known.size()).stream()
        .filter(each -> each.firstOffset() < upToOffset)
        .toList();
  }

  private int countBelow(long offset) {
    return Search.countPassing(known.size(), i -> known.get(i).markerOffset() < offset);
  }
}
