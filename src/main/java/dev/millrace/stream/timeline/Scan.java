package dev.millrace.stream.timeline;

import dev.millrace.filter.Filter;
import dev.millrace.stream.render.DecodedRecord;
import dev.millrace.stream.render.RecordRenderer;
import dev.millrace.stream.render.RecordSpan;
import dev.millrace.stream.render.Selection;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The matching records in one range of a partition, as far as they fit. A log can only be read
 * forwards, so a backward scan reads its whole range and keeps the last. It is filled on workers,
 * by one at a time.
 */
final class Scan {
  @SuppressWarnings("ArrayRecordComponent") // Matches are never compared.
  record Match(long offset, long timestamp, byte[] json) {}

  /** {@code keepsOne} keeps the nearest match even if it has more than {@code bytes}. */
  record Capacity(int records, long bytes, boolean keepsOne) {}

  private final Selection selection;
  private final boolean isBackward;
  private final Capacity capacity;
  private final long from;
  private final long to;

  /** In the order of reading. */
  private final Deque<Match> matches = new ArrayDeque<>();

  private final List<Long> unevaluated = new ArrayList<>();

  /** The nearest match that did not fit, without its JSON. */
  private @Nullable Match leftOver;

  /** Of all the records seen, matching or not, the timestamp that is first in reading order. */
  private @Nullable Long firstTimestamp;

  private long bytes;
  private long reached;
  private int spans;

  Scan(Selection selection, boolean isBackward, Capacity capacity, long from, long to) {
    this.selection = selection;
    this.isBackward = isBackward;
    this.capacity = capacity;
    this.from = from;
    this.to = to;
    reached = from;
  }

  /** Goes on from {@link #reached}, which the span must hold. Returns whether that moved. */
  boolean read(RecordSpan span, LongSupplier clockMs) {
    long before = reached;
    BooleanSupplier isOutOfTime = RecordRenderer.timeLimit(selection, clockMs);
    long next =
        span.decode(
            reached, record -> record.offset() < to && add(record) && !isOutOfTime.getAsBoolean());
    reached = Math.max(before, Math.min(next, to));
    spans++;
    return reached > before;
  }

  /** Where the next scan of the partition begins. A backward scan must have read all its range. */
  long next() {
    if (isBackward) {
      return leftOver == null ? from : leftOver.offset() + 1;
    }
    return leftOver == null ? reached : leftOver.offset();
  }

  boolean isComplete() {
    return reached >= to;
  }

  long from() {
    return from;
  }

  long reached() {
    return reached;
  }

  int spans() {
    return spans;
  }

  Deque<Match> matches() {
    return matches;
  }

  @Nullable Match leftOver() {
    return leftOver;
  }

  @Nullable Long firstTimestamp() {
    return firstTimestamp;
  }

  /** How many records the filter could not be evaluated on, before reading reaches the position. */
  long unevaluatedUpTo(long position) {
    return unevaluated.stream().filter(offset -> offset < position != isBackward).count();
  }

  /** Returns whether to read on. */
  private boolean add(DecodedRecord record) {
    long timestamp = record.message().timestamp();
    if (firstTimestamp == null || timestamp < firstTimestamp != isBackward) {
      firstTimestamp = timestamp;
    }
    Filter.Result result = record.test(selection.filter());
    if (result == Filter.Result.CANNOT_EVALUATE) {
      unevaluated.add(record.offset());
    } else if (result == Filter.Result.MATCH
        && !isBackward
        && matches.size() == capacity.records()) {
      leftOver = new Match(record.offset(), timestamp, new byte[0]);
    } else if (result == Filter.Result.MATCH) {
      keep(new Match(record.offset(), timestamp, record.json(selection.raw())));
    }
    return isBackward || leftOver == null;
  }

  private void keep(Match match) {
    if (isBackward) {
      matches.addFirst(match);
    } else {
      matches.addLast(match);
    }
    bytes += match.json().length;
    while (matches.size() > (capacity.keepsOne() ? 1 : 0)
        && (matches.size() > capacity.records() || bytes > capacity.bytes())) {
      Match farthest = matches.removeLast();
      bytes -= farthest.json().length;
      leftOver = new Match(farthest.offset(), farthest.timestamp(), new byte[0]);
    }
  }
}
