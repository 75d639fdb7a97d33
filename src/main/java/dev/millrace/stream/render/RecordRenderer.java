package dev.millrace.stream.render;

import dev.millrace.filter.Filter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Collects what one selection is sent for a range of one partition, in order. */
public final class RecordRenderer implements EffectSink {
  /** How long one filter may hold a worker, give or take one record. */
  public static final long MAX_FILTER_MS = 25;

  private static final int MESSAGE_BYTES = 60 << 10;
  private static final long[] NONE = {};

  private final Selection selection;
  private final List<byte[]> records = new ArrayList<>();
  private long[] offsets = NONE;
  private int bytes;
  private LongStream.@Nullable Builder unevaluated;

  public RecordRenderer(Selection selection) {
    this.selection = selection;
  }

  /**
   * Call on a worker. Covers the span from the offset on, but ends early when it has a message's
   * worth, or rather than let a costly filter hold the worker for long.
   *
   * @param clockMs a monotonic clock that the worker may read
   */
  public static RenderedRecords render(
      RecordSpan span, long from, Selection selection, LongSupplier clockMs) {
    var renderer = new RecordRenderer(selection);
    BooleanSupplier isOutOfTime = timeLimit(selection, clockMs);
    long next =
        span.decode(
            from,
            record -> {
              Change.append(record).applyTo(selection.filter(), renderer);
              return renderer.bytes < MESSAGE_BYTES && !isOutOfTime.getAsBoolean();
            });
    return renderer.finish(from, next);
  }

  /**
   * To be asked after each record of a span. A cheap filter is bounded by the span's size, and
   * would spend much of its time reading the clock.
   */
  public static BooleanSupplier timeLimit(Selection selection, LongSupplier clockMs) {
    Filter filter = selection.filter();
    if (filter == null || filter.isCheap()) {
      return () -> false;
    }
    long deadlineMs = clockMs.getAsLong() + MAX_FILTER_MS;
    return () -> clockMs.getAsLong() > deadlineMs;
  }

  @Override
  public void add(long position, DecodedRecord record, Effect effect) {
    if (records.size() == offsets.length) {
      offsets = Arrays.copyOf(offsets, 2 * offsets.length + 1);
    }
    offsets[records.size()] = position;
    byte[] json =
        effect == Effect.RECORD
            ? record.json(selection.raw())
            : record.retractionJson(selection.raw());
    records.add(json);
    bytes += json.length;
  }

  @Override
  public void addUnevaluated(long position) {
    if (unevaluated == null) {
      unevaluated = LongStream.builder();
    }
    unevaluated.add(position);
  }

  /** Call once. */
  public RenderedRecords finish(long from, long next) {
    int[] starts = new int[records.size() + 1];
    for (int i = 0; i < records.size(); i++) {
      starts[i + 1] = starts[i] + records.get(i).length + 1;
    }
    byte[] json = new byte[starts[records.size()]];
    for (int i = 0; i < records.size(); i++) {
      System.arraycopy(records.get(i), 0, json, starts[i], records.get(i).length);
      json[starts[i + 1] - 1] = ',';
    }
    return new RenderedRecords(
        from,
        next,
        offsets.length == records.size() ? offsets : Arrays.copyOf(offsets, records.size()),
        json,
        starts,
        unevaluated == null ? NONE : unevaluated.build().toArray());
  }
}
