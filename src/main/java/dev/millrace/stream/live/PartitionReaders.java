package dev.millrace.stream.live;

import dev.millrace.stream.PartitionCursor;
import dev.millrace.stream.render.RenderedRecords;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** A feed's readers at the end of one partition, by shift. */
final class PartitionReaders {
  /** Most feeds have one reader, so a shift gets a set of its own only when it needs one. */
  private final List<Set<PartitionCursor>> byCohort =
      new ArrayList<>(Collections.nCopies(CohortScheduler.COUNT, Collections.emptySet()));

  /** How far the feed has rendered the partition. */
  long end;

  PartitionReaders(long end) {
    this.end = end;
  }

  boolean add(PartitionCursor cursor) {
    int cohort = cursor.subscription.cohort();
    if (!hasCohort(cohort)) {
      byCohort.set(cohort, new LinkedHashSet<>());
    }
    return byCohort.get(cohort).add(cursor);
  }

  boolean remove(PartitionCursor cursor) {
    return byCohort.get(cursor.subscription.cohort()).remove(cursor);
  }

  int size() {
    int size = 0;
    for (Set<PartitionCursor> cursors : byCohort) {
      size += cursors.size();
    }
    return size;
  }

  boolean hasCohort(int cohort) {
    return !byCohort.get(cohort).isEmpty();
  }

  void deliver(int cohort, RenderedRecords rendering) {
    for (PartitionCursor cursor : new ArrayList<>(byCohort.get(cohort))) {
      cursor.subscription.onLive(cursor, rendering);
    }
  }

  void detachAll() {
    for (Set<PartitionCursor> cursors : byCohort) {
      List.copyOf(cursors).forEach(cursor -> cursor.subscription.onDismissed(cursor));
    }
  }
}
