package dev.millrace.stream;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** A feed's readers at the end of one partition, by shift. */
final class Audience {
  private final List<Set<Cursor>> byShift =
      Stream.<Set<Cursor>>generate(LinkedHashSet::new).limit(Shifts.COUNT).toList();

  /** How far the feed has rendered the partition. */
  long end;

  Audience(long end) {
    this.end = end;
  }

  boolean add(Cursor cursor) {
    return byShift.get(cursor.subscription.shift()).add(cursor);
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
