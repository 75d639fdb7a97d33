package dev.millrace.log.state;

import dev.millrace.log.format.BatchBoundary;
import dev.millrace.log.format.UnappliedRange;
import dev.millrace.log.segment.DamagedRange;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The damage that has been found in an open log, and not yet repaired or deleted. Clients retry
 * forever, and each retry must cost neither a scan nor a logged error.
 */
public final class KnownDamage {
  private static final Logger LOG = LoggerFactory.getLogger(KnownDamage.class);

  /** Past this, ranges are forgotten until they are found again. */
  private static final int MAX_RANGES = 256;

  /** By first offset. They do not overlap, and each loses an offset of the log. */
  private final NavigableMap<Long, DamagedRange> ranges = new TreeMap<>();

  private long startOffset;
  private boolean hasForgotten;
  private long foundCount;
  private long repairedCount;
  private @Nullable UnappliedRange unapplied;
  private boolean hasRepairedUnapplied;

  KnownDamage(long startOffset) {
    this.startOffset = startOffset;
  }

  public boolean isEmpty() {
    return ranges.isEmpty();
  }

  public int count() {
    return ranges.size();
  }

  /** Oldest first. */
  public List<DamagedRange> ranges() {
    return List.copyOf(ranges.values());
  }

  public @Nullable DamagedRange at(long offset) {
    Map.Entry<Long, DamagedRange> floor = ranges.floorEntry(offset);
    return floor != null && floor.getValue().contains(offset) ? floor.getValue() : null;
  }

  /** Those that overlap these offsets, oldest first. */
  public List<DamagedRange> between(long fromOffset, long toOffset) {
    return ranges.headMap(toOffset).values().stream()
        .filter(range -> fromOffset < toOffset && range.to().offset() > fromOffset)
        .toList();
  }

  /** The ranges that have been found since the log was opened. */
  public long foundCount() {
    return foundCount;
  }

  public long repairedCount() {
    return repairedCount;
  }

  /** Null if the state machine has had every batch of the log. */
  public @Nullable UnappliedRange unapplied() {
    return unapplied;
  }

  /** Whether batches that the state machine lacks can now be read. */
  public boolean needsStateRebuild() {
    return unapplied != null
        && (hasRepairedUnapplied
            || between(unapplied.fromOffset(), unapplied.toOffset()).isEmpty());
  }

  /** Whether the leader epoch history is only a guess for some damaged offsets. */
  public boolean hidesEpochs() {
    return unapplied != null
        && !between(unapplied.fromOffset(), unapplied.epochsHiddenBelow()).isEmpty();
  }

  /** Whether it is a guess for this offset. */
  public boolean hidesEpochAt(long offset) {
    return unapplied != null
        && offset >= unapplied.fromOffset()
        && offset < unapplied.epochsHiddenBelow()
        && (hasForgotten || at(offset) != null);
  }

  /** The first offset from this one on whose epoch is certain. It may be the log end offset. */
  public long skipHiddenEpochs(long fromOffset) {
    long offset = fromOffset;
    while (hidesEpochAt(offset)) {
      DamagedRange range = at(offset);
      long hiddenBelow = Objects.requireNonNull(unapplied).epochsHiddenBelow();
      offset = range == null ? hiddenBelow : Math.min(range.to().offset(), hiddenBelow);
    }
    return offset;
  }

  /** Where the log ends without the damage at its end whose epochs are hidden. */
  public long certainEndOffset(long endOffset) {
    long end = endOffset;
    for (DamagedRange last = at(end - 1);
        last != null && hidesEpochAt(end - 1);
        last = at(end - 1)) {
      end = last.from().offset();
    }
    return Math.max(startOffset, end);
  }

  /** Logs the range, unless it is known or loses no offset of the log. */
  public void add(DamagedRange found) {
    DamagedRange known = at(found.from().offset());
    if (found.losesOffsetsFrom(startOffset)
        && (known == null || known.to().offset() < found.to().offset())) {
      LOG.error("{}", found.describe());
      foundCount++;
      put(found);
    }
  }

  /** These offsets have been written anew, and only the remaining ranges are still damaged. */
  public void onRepaired(long fromOffset, long toOffset, List<DamagedRange> remaining) {
    List<DamagedRange> before = between(fromOffset, toOffset);
    for (DamagedRange range : before) {
      ranges.remove(range.from().offset());
    }
    remaining.stream().filter(range -> range.losesOffsetsFrom(startOffset)).forEach(this::put);
    for (DamagedRange range : before) {
      long from = range.from().offset();
      repairedCount += between(from, range.to().offset()).isEmpty() ? 1 : 0;
      hasRepairedUnapplied |= unapplied != null && unapplied.overlaps(from, range.to().offset());
    }
  }

  /** The state machine has been rebuilt, or recovered, and lacks these batches. */
  public void setUnapplied(@Nullable UnappliedRange range) {
    unapplied = range;
    hasRepairedUnapplied = false;
  }

  void addUnapplied(UnappliedRange range) {
    unapplied = range.with(unapplied);
  }

  /** Forgets what is no longer in the log. */
  void retain(long newStartOffset, long endOffset) {
    startOffset = newStartOffset;
    ranges.tailMap(endOffset).clear();
    ranges.values().removeIf(range -> !range.losesOffsetsFrom(newStartOffset));
    unapplied = unapplied == null ? null : unapplied.within(newStartOffset, endOffset);
  }

  void restartAt(long offset) {
    ranges.clear();
    startOffset = offset;
    setUnapplied(null);
  }

  /** Scans that start at different places can draw the same damage differently. */
  private void put(DamagedRange range) {
    BatchBoundary from = range.from();
    BatchBoundary to = range.to();
    for (DamagedRange other : between(from.offset(), to.offset())) {
      ranges.remove(other.from().offset());
      from = other.from().offset() < from.offset() ? other.from() : from;
      to = other.to().offset() > to.offset() ? other.to() : to;
    }
    if (ranges.size() == MAX_RANGES) {
      ranges.pollFirstEntry();
      hasForgotten = true;
    }
    ranges.put(from.offset(), new DamagedRange(range.file(), from, to));
  }
}
