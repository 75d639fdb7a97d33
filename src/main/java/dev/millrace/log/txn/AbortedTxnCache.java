package dev.millrace.log.txn;

import dev.millrace.log.util.BinarySearch;
import dev.millrace.record.AbortedTxn;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * The aborted transactions of a log that are kept in memory: the newest, which most readers need,
 * and the longest, which would be slow to find. An {@link AbortedTxnSearch} finds the others.
 * Immutable.
 *
 * @param cached in marker order
 * @param evictedBelow every transaction whose marker is at or past this offset is cached
 * @param longestEvicted every transaction that spans more offsets is cached
 */
public record AbortedTxnCache(List<AbortedTxn> cached, long evictedBelow, long longestEvicted) {
  public static final AbortedTxnCache NONE = new AbortedTxnCache(List.of(), 0, 0);

  static final int MAX_CACHED = 1024;
  private static final int NEWEST_KEPT = MAX_CACHED / 2;
  private static final int LONGEST_KEPT = MAX_CACHED / 4;

  public AbortedTxnCache with(AbortedTxn latest) {
    List<AbortedTxn> more = new ArrayList<>(cached.size() + 1);
    more.addAll(cached);
    more.add(latest);
    if (more.size() <= MAX_CACHED) {
      return new AbortedTxnCache(more, evictedBelow, longestEvicted);
    }
    List<AbortedTxn> older = more.subList(0, more.size() - NEWEST_KEPT);
    older.sort(Comparator.comparingLong(AbortedTxn::span));
    List<AbortedTxn> dropped = older.subList(0, older.size() - LONGEST_KEPT);
    long below = evictedBelow;
    long longest = longestEvicted;
    for (AbortedTxn each : dropped) {
      below = Math.max(below, each.markerOffset() + 1);
      longest = Math.max(longest, each.span());
    }
    dropped.clear();
    more.sort(Comparator.comparingLong(AbortedTxn::markerOffset));
    return new AbortedTxnCache(more, below, longest);
  }

  /** Evicts the transactions whose marker is below this offset, because their records are gone. */
  public AbortedTxnCache from(long offset) {
    int gone = countBelow(offset);
    boolean isAllCached = evictedBelow <= offset;
    if (gone == 0 && (evictedBelow == 0 || !isAllCached)) {
      return this;
    }
    List<AbortedTxn> left = List.copyOf(cached.subList(gone, cached.size()));
    return isAllCached
        ? new AbortedTxnCache(left, 0, 0)
        : new AbortedTxnCache(left, evictedBelow, longestEvicted);
  }

  public boolean hasNoneFrom(long offset) {
    return evictedBelow <= offset && countBelow(offset) == cached.size();
  }

  /** The cached transactions that overlap this range. */
  public List<AbortedTxn> overlapping(long fromOffset, long upToOffset) {
    return cached.subList(countBelow(fromOffset), cached.size()).stream()
        .filter(each -> each.firstOffset() < upToOffset)
        .toList();
  }

  private int countBelow(long offset) {
    return BinarySearch.countPassing(cached.size(), i -> cached.get(i).markerOffset() < offset);
  }
}
