package dev.millrace.stream.live;

import dev.millrace.stream.render.RenderedRecords;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** A feed's readers of one partition, by cohort. */
final class PartitionReaders {
  /** Most feeds have one reader, so a cohort gets a set of its own only when it needs one. */
  private final List<Set<LiveReader>> byCohort =
      new ArrayList<>(Collections.nCopies(CohortScheduler.COUNT, Collections.emptySet()));

  private long renderedOffset;

  PartitionReaders(long renderedOffset) {
    this.renderedOffset = renderedOffset;
  }

  /** How far the feed has rendered the partition. Never goes back. */
  long renderedOffset() {
    return renderedOffset;
  }

  void advanceTo(long offset) {
    renderedOffset = Math.max(renderedOffset, offset);
  }

  boolean add(LiveReader reader) {
    int cohort = reader.cohort();
    if (!hasCohort(cohort)) {
      byCohort.set(cohort, new LinkedHashSet<>());
    }
    return byCohort.get(cohort).add(reader);
  }

  boolean remove(LiveReader reader) {
    return byCohort.get(reader.cohort()).remove(reader);
  }

  int size() {
    int size = 0;
    for (Set<LiveReader> readers : byCohort) {
      size += readers.size();
    }
    return size;
  }

  boolean hasCohort(int cohort) {
    return !byCohort.get(cohort).isEmpty();
  }

  void deliver(int cohort, RenderedRecords rendered) {
    // A copy, because readers may unfollow.
    for (LiveReader reader : new ArrayList<>(byCohort.get(cohort))) {
      reader.onRecords(rendered);
    }
  }

  void detachAll() {
    for (Set<LiveReader> readers : byCohort) {
      List.copyOf(readers).forEach(LiveReader::onDetached);
    }
  }
}
