package dev.millrace.stream.render;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongPredicate;
import java.util.function.LongSupplier;

/**
 * The records in a range of offsets that match a view, as comma-separated JSON. Immutable, so all
 * subscribers with that view send the same bytes.
 */
public final class RenderedRecords {
  private static final long MAX_FILTER_MS = 100;
  private static final int MAX_MERGED_BYTES = 32 << 10;

  private final long from;
  private final long next;
  private final long[] offsets;
  private final byte[] json;

  /** Where each record starts in the JSON, followed by the JSON's length. */
  private final int[] starts;

  private RenderedRecords(long from, long next, long[] offsets, List<byte[]> records) {
    this.from = from;
    this.next = next;
    this.offsets = offsets;
    starts = new int[records.size() + 1];
    for (int i = 0; i < records.size(); i++) {
      starts[i + 1] = starts[i] + records.get(i).length + 1;
    }
    json = new byte[starts[records.size()]];
    for (int i = 0; i < records.size(); i++) {
      System.arraycopy(records.get(i), 0, json, starts[i], records.get(i).length);
      json[starts[i + 1] - 1] = ',';
    }
  }

  private RenderedRecords(List<RenderedRecords> parts) {
    from = parts.get(0).from;
    next = parts.get(parts.size() - 1).next;
    int count = 0;
    int bytes = 0;
    for (RenderedRecords part : parts) {
      count += part.count();
      bytes += part.json.length;
    }
    offsets = new long[count];
    starts = new int[count + 1];
    json = new byte[bytes];
    int index = 0;
    for (RenderedRecords part : parts) {
      int start = starts[index];
      System.arraycopy(part.json, 0, json, start, part.json.length);
      System.arraycopy(part.offsets, 0, offsets, index, part.count());
      for (int i = 1; i <= part.count(); i++) {
        starts[++index] = start + part.starts[i];
      }
    }
  }

  /** Merges each run of small parts whose offset ranges are contiguous. */
  public static List<RenderedRecords> merged(List<RenderedRecords> parts) {
    List<RenderedRecords> merged = new ArrayList<>(1);
    for (int first = 0, end; first < parts.size(); first = end) {
      long bytes = parts.get(first).json.length;
      for (end = first + 1; end < parts.size(); end++) {
        bytes += parts.get(end).json.length;
        if (bytes > MAX_MERGED_BYTES || parts.get(end).from != parts.get(end - 1).next) {
          break;
        }
      }
      merged.add(
          end - first == 1 ? parts.get(first) : new RenderedRecords(parts.subList(first, end)));
    }
    return merged;
  }

  /**
   * Call on a worker. Covers the records from {@code from} up to {@code next}, but ends early
   * rather than let a costly filter hold the worker for long.
   *
   * @param isSelected which offsets to consider at all
   * @param clockMs a monotonic clock that the worker may read
   */
  public static RenderedRecords of(
      List<DecodedRecord> decoded,
      long from,
      long next,
      View view,
      LongPredicate isSelected,
      LongSupplier clockMs) {
    long startMs = clockMs.getAsLong();
    long[] offsets = new long[decoded.size()];
    List<byte[]> records = new ArrayList<>();
    long reached = next;
    for (DecodedRecord record : decoded) {
      if (record.offset() < from || !isSelected.test(record.offset())) {
        continue;
      }
      if (record.matches(view)) {
        offsets[records.size()] = record.offset();
        records.add(record.json(view.raw()));
      }
      if (view.filter() != null && clockMs.getAsLong() - startMs > MAX_FILTER_MS) {
        reached = record.offset() + 1;
        break;
      }
    }
    return new RenderedRecords(from, reached, Arrays.copyOf(offsets, records.size()), records);
  }

  /** Shared: callers must not modify the array. */
  public byte[] json() {
    return json;
  }

  public long offset(int index) {
    return offsets[index];
  }

  /** Where the record begins in {@link #json}. */
  public int start(int index) {
    return starts[index];
  }

  /** Where the record ends in {@link #json}, before its comma. */
  public int end(int index) {
    return starts[index + 1] - 1;
  }

  /** The first offset covered, which need not be that of a record here. */
  public long from() {
    return from;
  }

  /** The offset after the last one covered. */
  public long next() {
    return next;
  }

  public int count() {
    return offsets.length;
  }

  /** The index of the first record at or after the offset, or the count. */
  public int indexOf(long offset) {
    int found = Arrays.binarySearch(offsets, offset);
    return found >= 0 ? found : -found - 1;
  }

  /** The approximate memory held. */
  public long bytes() {
    return json.length + 12L * offsets.length;
  }
}
