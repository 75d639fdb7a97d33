package dev.millrace.stream.render;

import com.google.common.primitives.Longs;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/**
 * What a selection is sent for a range of offsets, as comma-separated JSON. Immutable, so all
 * subscribers with that selection send the same bytes.
 */
public final class RenderedRecords {
  private static final int MAX_MERGED_BYTES = 32 << 10;

  private final long from;
  private final long next;
  private final long[] offsets;
  private final byte[] json;

  /** Where each record starts in the JSON, followed by the JSON's length. */
  private final int[] starts;

  /** The offsets of the records that the filter could not be evaluated on. */
  private final long[] unevaluated;

  RenderedRecords(
      long from, long next, long[] offsets, byte[] json, int[] starts, long[] unevaluated) {
    this.from = from;
    this.next = next;
    this.offsets = offsets;
    this.json = json;
    this.starts = starts;
    this.unevaluated = unevaluated;
  }

  /** Merges each run of small parts. They are in order, with nothing to send between them. */
  public static List<RenderedRecords> merged(List<RenderedRecords> parts) {
    List<RenderedRecords> merged = new ArrayList<>(1);
    for (int first = 0, end; first < parts.size(); first = end) {
      long bytes = parts.get(first).json.length;
      for (end = first + 1; end < parts.size(); end++) {
        bytes += parts.get(end).json.length;
        if (bytes > MAX_MERGED_BYTES) {
          break;
        }
      }
      merged.add(end - first == 1 ? parts.get(first) : concat(parts.subList(first, end)));
    }
    return merged;
  }

  private static RenderedRecords concat(List<RenderedRecords> parts) {
    int count = 0;
    int bytes = 0;
    long[] unevaluated = {};
    for (RenderedRecords part : parts) {
      count += part.count();
      bytes += part.json.length;
      if (part.unevaluated.length > 0) {
        unevaluated = Longs.concat(unevaluated, part.unevaluated);
      }
    }
    long[] offsets = new long[count];
    int[] starts = new int[count + 1];
    byte[] json = new byte[bytes];
    int index = 0;
    for (RenderedRecords part : parts) {
      int start = starts[index];
      System.arraycopy(part.json, 0, json, start, part.json.length);
      System.arraycopy(part.offsets, 0, offsets, index, part.count());
      for (int i = 1; i <= part.count(); i++) {
        starts[++index] = start + part.starts[i];
      }
    }
    long next = parts.get(parts.size() - 1).next;
    return new RenderedRecords(parts.get(0).from, next, offsets, json, starts, unevaluated);
  }

  /** Only the records below {@code end} whose index passes. Copies nothing if that is all. */
  public RenderedRecords select(long end, IntPredicate isKept) {
    int[] kept = IntStream.range(0, indexOf(end)).filter(isKept).toArray();
    if (kept.length == count() && end >= next) {
      return this;
    }
    long[] keptOffsets = new long[kept.length];
    int[] keptStarts = new int[kept.length + 1];
    for (int i = 0; i < kept.length; i++) {
      keptOffsets[i] = offsets[kept[i]];
      keptStarts[i + 1] = keptStarts[i] + starts[kept[i] + 1] - starts[kept[i]];
    }
    byte[] keptJson = new byte[keptStarts[kept.length]];
    for (int i = 0; i < kept.length; i++) {
      System.arraycopy(
          json, starts[kept[i]], keptJson, keptStarts[i], keptStarts[i + 1] - keptStarts[i]);
    }
    return new RenderedRecords(
        from, Math.min(end, next), keptOffsets, keptJson, keptStarts, unevaluated);
  }

  /** The same records, as sent to a reader that stays at one offset meanwhile. */
  public RenderedRecords at(long position) {
    long[] positions = new long[count()];
    Arrays.fill(positions, position);
    return new RenderedRecords(position, position, positions, json, starts, unevaluated);
  }

  /** Shared: callers must not modify the array. */
  public byte[] json() {
    return json;
  }

  /** Where to resume to be sent this record again. In a view it may not be the record's own. */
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

  /** Whether a subscriber learns nothing from this but its position. */
  public boolean isEmpty() {
    return offsets.length == 0 && unevaluated.length == 0;
  }

  /** The index of the first record at or after the offset, or the count. */
  public int indexOf(long offset) {
    return countBelow(offsets, offset);
  }

  /** How many records in this range of offsets the filter could not be evaluated on. */
  public int countUnevaluated(long fromOffset, long toOffset) {
    return countBelow(unevaluated, toOffset) - countBelow(unevaluated, fromOffset);
  }

  /** The approximate memory held. */
  public long bytes() {
    return json.length + 12L * offsets.length + 8L * unevaluated.length;
  }

  private static int countBelow(long[] ascending, long offset) {
    int found = Arrays.binarySearch(ascending, offset);
    return found >= 0 ? found : -found - 1;
  }
}
