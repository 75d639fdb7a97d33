package dev.millrace.stream.render;

import dev.millrace.model.PartitionId;
import dev.millrace.record.RecordCursor;
import dev.millrace.schema.SchemaSet;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * The unit of rendering: all the deliverable records of a partition from offset {@code from} up to
 * {@code next}, usually at most some hundreds of kilobytes. Immutable, and any thread may decode
 * it.
 *
 * @param lacksSchemas whether it may name a schema that is yet to be registered
 */
public record RecordSpan(
    PartitionId partition,
    long from,
    long next,
    int bytes,
    List<BatchRange> ranges,
    SchemaSet schemas,
    boolean lacksSchemas) {
  /** {@code count} records of one batch, following the cursor's position. */
  record BatchRange(RecordCursor position, int count) {}

  /** A span without records, which says only that the partition has been read up to the offset. */
  public static RecordSpan emptyAt(PartitionId partition, long offset) {
    return new RecordSpan(partition, offset, offset, 0, List.of(), SchemaSet.NONE, false);
  }

  /** One span for several that follow each other. */
  static RecordSpan joined(List<RecordSpan> spans) {
    int bytes = 0;
    List<BatchRange> ranges = new ArrayList<>();
    for (RecordSpan span : spans) {
      bytes += span.bytes;
      ranges.addAll(span.ranges);
    }
    RecordSpan first = spans.get(0);
    return new RecordSpan(
        first.partition,
        first.from,
        spans.get(spans.size() - 1).next,
        bytes,
        ranges,
        first.schemas,
        first.lacksSchemas);
  }

  RecordSpan with(SchemaSet found, boolean lacksSome) {
    return new RecordSpan(partition, from, next, bytes, ranges, found, lacksSome);
  }

  /** The offset of the first record that matches, or {@link #next}. Copies nothing. */
  public long find(Predicate<RecordCursor> predicate) {
    for (BatchRange range : ranges) {
      RecordCursor cursor = range.position().fork();
      for (int i = 0; i < range.count() && cursor.next(); i++) {
        if (predicate.test(cursor)) {
          return cursor.offset();
        }
      }
    }
    return next;
  }

  public List<DecodedRecord> decode() {
    List<DecodedRecord> records = new ArrayList<>();
    decode(from, records::add);
    return records;
  }

  /**
   * Decodes the records from an offset on, until the visitor returns false. Returns the offset
   * after the last one visited in that case, and otherwise {@link #next}.
   */
  public long decode(long offset, Predicate<DecodedRecord> visitor) {
    for (BatchRange range : ranges) {
      RecordCursor cursor = range.position().fork();
      for (int i = 0; i < range.count() && cursor.next(); i++) {
        long at = cursor.offset();
        if (at >= offset
            && !visitor.test(new DecodedRecord(partition.index(), at, cursor.message(), schemas))) {
          return at + 1;
        }
      }
    }
    return next;
  }
}
