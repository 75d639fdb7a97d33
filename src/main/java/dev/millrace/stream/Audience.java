package dev.millrace.stream;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** A feed's readers at the end of one partition, by shift. */
final class Audience {
  /** Most feeds have one reader, so a shift gets a set of its own only when it needs one. */
  private final List<Set<Cursor>> byShift =
      new ArrayList<>(Collections.nCopies(Shifts.COUNT, Collections.emptySet()));

  /** How far the feed has rendered the partition. */
  long end;

  Audience(long end) {
    this.end = end;
  }

  boolean add(Cursor cursor) {
    int shift = cursor.subscription.shift();
    if (!hasShift(shift)) {
      byShift.set(shift, new LinkedHashSet<>());
    }
    return byShift.get(shift).add(cursor);
  }

  boolean remove(Cursor cursor) {
    return byShift.get(cursor.subscription.shift()).remove(cursor);
  }

  int size() {
    int size = 0;
    for (Set<Cursor> cursors : byShift) {
      size += cursors.size();
    }
    return size;
  }

  boolean hasShift(int shift) {
    return !byShift.get(shift).isEmpty();
  }

  void show(int shift, Rendering rendering) {
    for (Cursor cursor : new ArrayList<>(byShift.get(shift))) {
      cursor.subscription.onLive(cursor, rendering);
    }
  }

  void dismiss() {
    for (Set<Cursor> cursors : byShift) {
      List.copyOf(cursors).forEach(cursor -> cursor.subscription.onDismissed(cursor));
    }
  }
}
