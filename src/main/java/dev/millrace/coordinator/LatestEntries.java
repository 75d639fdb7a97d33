package dev.millrace.coordinator;

import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * What is left of a log's entries once it is wholly compacted: each key's last value, in the order
 * written. A coordinator is loaded from these, so it makes no difference how far compaction had
 * come, or that it went on while the log was read.
 */
public final class LatestEntries<E> implements Iterable<E> {
  private final Layout<E> layout;
  private final Map<Object, E> latest = new LinkedHashMap<>();

  public LatestEntries(Layout<E> layout) {
    this.layout = layout;
  }

  public void add(E entry) {
    Object subject = layout.subjectOf(entry);
    latest.remove(subject);
    if (!layout.isTombstone(entry)) {
      latest.put(subject, entry);
    }
  }

  @Override
  public Iterator<E> iterator() {
    return latest.values().iterator();
  }
}
