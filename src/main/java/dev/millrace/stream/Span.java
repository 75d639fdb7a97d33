package dev.millrace.stream;

import dev.millrace.model.PartitionId;
import dev.millrace.record.RecordCursor;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * The unit of a reader's work: a few stored records, all that a partition has from one offset up to
 * another. It never changes, and any thread may open it.
 */
record Span(PartitionId partition, long from, long next, int bytes, List<Run> runs) {
  /** So many records of one batch, from where the cursor stands. */
  record Run(RecordCursor before, int count) {}

  /** Says only that the partition has been read up to the offset. */
  static Span emptyAt(PartitionId partition, long offset) {
    return new Span(partition, offset, offset, 0, List.of());
  }

  /** The offset of the first record that passes, or {@link #next}. It copies nothing. */
  long find(Predicate<RecordCursor> passes) {
    for (Run run : runs) {
      RecordCursor cursor = run.before().fork();
      for (int i = 0; i < run.count() && cursor.next(); i++) {
        if (passes.test(cursor)) {
          return cursor.offset();
        }
      }
    }
    return next;
  }

  List<Entry> open() {
    List<Entry> entries = new ArrayList<>();
    for (Run run : runs) {
      RecordCursor cursor = run.before().fork();
      for (int i = 0; i < run.count() && cursor.next(); i++) {
        entries.add(new Entry(partition.index(), cursor.offset(), cursor.message()));
      }
    }
    return entries;
  }
}
