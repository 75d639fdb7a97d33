package dev.millrace.log.segment;

import dev.millrace.log.format.BatchBoundary;
import dev.millrace.log.util.BinarySearch;
import dev.millrace.log.util.InvariantViolation;
import dev.millrace.record.Batch;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;

/**
 * The segments of one log, oldest first, and its log start offset. In memory only: the caller
 * changes the files to match.
 *
 * <p>Invariants, which are checked before any change that could break them takes effect:
 *
 * <ul>
 *   <li>The segments are contiguous and ordered: each starts at the offset where the one before
 *       ends.
 *   <li>First base offset &lt;= log start offset &lt;= log end offset.
 * </ul>
 */
public final class LogSegments {
  /** Never empty. The last is the active segment, which has no file until its first append. */
  private final List<Segment> segments = new ArrayList<>();

  private final List<Segment> readOnly = Collections.unmodifiableList(segments);

  /** Includes every segment that has {@link RecentBatches}, oldest first. */
  private final Deque<Segment> withRecentBatches = new ArrayDeque<>(2);

  /** Lies in the first segment. */
  private long startOffset;

  /** The sum of the segments' sizes. */
  private long sizeBytes;

  /** Counted since the log was opened. Never decreases. */
  private long appendedBytes;

  /**
   * Leaves out the segments that lie wholly below the start. The others come from files, which can
   * hold anything, so call {@link #checkInvariants} before making any change.
   */
  public LogSegments(List<Segment> recovered, long startOffset) {
    int first = indexOf(recovered, startOffset);
    install(recovered.subList(first, recovered.size()), startOffset);
  }

  /** A read-only view. */
  public List<Segment> all() {
    return readOnly;
  }

  public Segment first() {
    return segments.get(0);
  }

  public Segment active() {
    return segments.get(segments.size() - 1);
  }

  public long startOffset() {
    return startOffset;
  }

  public long endOffset() {
    return active().endOffset();
  }

  public long sizeBytes() {
    return sizeBytes;
  }

  public long appendedBytes() {
    return appendedBytes;
  }

  /** The time of the latest append. */
  public long lastAppendMs() {
    // Only the active segment can be empty, and then the last append went to the one before.
    long before = segments.get(Math.max(0, segments.size() - 2)).lastAppendMs();
    return Math.max(before, active().lastAppendMs());
  }

  /** The index of the segment that holds this offset, or 0 for an offset below the first. */
  public int indexOf(long offset) {
    return indexOf(segments, offset);
  }

  /** The segments with any offset in this range. */
  public List<Segment> between(long fromOffset, long upToOffset) {
    return segments.stream()
        .filter(
            each ->
                Math.max(each.baseOffset(), fromOffset) < Math.min(each.endOffset(), upToOffset))
        .toList();
  }

  /** The active segment's file is about to be written to. Even a write that fails dirties it. */
  public void beginWrite(SharedFile handle) {
    active().beginWrite(handle);
  }

  /** Accounts for a batch that was written to the active segment. */
  public void append(Batch header, long nowMs) {
    Segment active = active();
    if (active.recentBatches() == null) {
      withRecentBatches.add(active);
    }
    active.append(header, nowMs, appendedBytes);
    sizeBytes += header.size();
    appendedBytes += header.size();
  }

  /** Ends the active segment with offsets that have no bytes. */
  public void skip(DamagedRange missing, long nowMs) {
    active().skip(missing, nowMs);
  }

  /** Frees the in-memory index of the batches that may have left the page cache. */
  public void expireRecentBatches(long nowMs) {
    while (!withRecentBatches.isEmpty()
        && !withRecentBatches.element().expireRecentBatches(nowMs, appendedBytes)) {
      withRecentBatches.remove();
    }
  }

  /** Starts a new active segment, unless the current one is empty. Returns whether it did. */
  public boolean roll() {
    if (endOffset() == active().baseOffset()) {
      return false;
    }
    segments.add(Segment.empty(endOffset()));
    return true;
  }

  /** Hands to a flush what is dirty in the segments from the one that holds this offset. */
  public List<DirtySegment> beginFlush(long fromOffset) {
    List<DirtySegment> flushing = new ArrayList<>(1);
    for (int i = indexOf(fromOffset); i < segments.size(); i++) {
      DirtySegment dirty = segments.get(i).takeDirty();
      if (dirty != null) {
        flushing.add(dirty);
      }
    }
    return flushing;
  }

  /**
   * Makes the next flush fsync these again. Their index entries are lost, and reads rebuild them.
   */
  public void abortFlush(List<DirtySegment> flushing) {
    flushing.forEach(dirty -> dirty.segment().restoreDirty(dirty));
  }

  /** Advances the log start offset, and returns the segments that lie wholly below it. */
  public List<Segment> advanceStartTo(long offset) {
    int first = indexOf(offset);
    List<Segment> removed = List.copyOf(segments.subList(0, first));
    checkAndInstall(segments.subList(first, segments.size()), offset);
    return removed;
  }

  /**
   * Ends the log at a boundary of one segment, with a new active segment after it. Returns the
   * segments that are removed, which include that one if the boundary is its start.
   */
  public List<Segment> truncateTo(Segment segment, BatchBoundary end, long maxTimestampBefore) {
    checkStart(segments, startOffset, end.offset());
    if (end.offset() < segment.baseOffset() || end.offset() > segment.endOffset()) {
      throw new InvariantViolation(
          "a segment is truncated within its offsets",
          "segment "
              + segment.baseOffset()
              + " to "
              + segment.endOffset()
              + ", truncated to "
              + end.offset());
    }
    int kept = segments.indexOf(segment) + (end.position() == 0 ? 0 : 1);
    List<Segment> removed = List.copyOf(segments.subList(kept, segments.size()));
    List<Segment> next = new ArrayList<>(segments.subList(0, kept));
    next.add(Segment.empty(end.offset()));
    if (end.position() > 0) {
      segment.truncateTo(end, maxTimestampBefore);
    }
    checkAndInstall(next, startOffset);
    return removed;
  }

  /** Removes and returns all segments. The log is then empty, and starts at this offset. */
  public List<Segment> restartAt(long offset) {
    List<Segment> removed = List.copyOf(segments);
    install(List.of(Segment.empty(offset)), offset);
    return removed;
  }

  /** The segments as {@link #replace} would leave them. Changes nothing, and checks as much. */
  public List<Segment> afterReplacing(List<Segment> sources, Segment compacted) {
    int first = Collections.indexOfSubList(segments, sources);
    if (first < 0 || first + sources.size() == segments.size()) {
      throw new InvariantViolation(
          "compaction replaces only adjacent segments before the active one",
          "sources "
              + sources.stream().map(Segment::baseOffset).toList()
              + ", active segment "
              + active().baseOffset());
    }
    List<Segment> next = new ArrayList<>(segments.subList(0, first));
    next.add(compacted);
    next.addAll(segments.subList(first + sources.size(), segments.size()));
    check(next, startOffset);
    return next;
  }

  /** Replaces adjacent segments with the one that was compacted from them. */
  public void replace(List<Segment> sources, Segment compacted) {
    install(afterReplacing(sources, compacted), startOffset);
  }

  /** Throws {@link InvariantViolation} unless the invariants of this class hold. */
  public void checkInvariants() {
    check(segments, startOffset);
  }

  private void checkAndInstall(List<Segment> next, long nextStartOffset) {
    check(next, nextStartOffset);
    install(next, nextStartOffset);
  }

  private void install(List<Segment> next, long nextStartOffset) {
    List<Segment> copy = List.copyOf(next); // The argument may be a view of the list itself.
    segments.clear();
    segments.addAll(copy);
    startOffset = nextStartOffset;
    sizeBytes = copy.stream().mapToLong(Segment::size).sum();
  }

  private static void check(List<Segment> segments, long startOffset) {
    long endOffset = segments.get(0).baseOffset();
    for (Segment segment : segments) {
      if (segment.baseOffset() != endOffset || segment.endOffset() < segment.baseOffset()) {
        throw new InvariantViolation(
            "segments are contiguous and ordered",
            "segment "
                + segment.baseOffset()
                + " to "
                + segment.endOffset()
                + " follows offset "
                + endOffset);
      }
      endOffset = segment.endOffset();
    }
    checkStart(segments, startOffset, endOffset);
  }

  private static void checkStart(List<Segment> segments, long startOffset, long endOffset) {
    long firstBase = segments.get(0).baseOffset();
    if (startOffset < firstBase || startOffset > endOffset) {
      throw new InvariantViolation(
          "first base offset <= log start offset <= log end offset",
          "first base " + firstBase + ", start " + startOffset + ", end " + endOffset);
    }
  }

  private static int indexOf(List<Segment> segments, long offset) {
    int started =
        BinarySearch.countPassing(segments.size(), i -> segments.get(i).baseOffset() <= offset);
    return Math.max(0, started - 1);
  }
}
