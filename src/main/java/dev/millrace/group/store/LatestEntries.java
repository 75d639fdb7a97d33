package dev.millrace.group.store;

import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * What is left of a log's entries once it is wholly compacted: each key's last value, in the order
 * written. A coordinator is loaded from these, so it makes no difference how far compaction had
 * come, or that it went on while the log was read.
 */
public final class LatestEntries implements Iterable<Entry> {
  private record Subject(String groupId, Key key) {}

  private final Map<Subject, Entry> latest = new LinkedHashMap<>();

  public void add(Entry entry) {
    var subject = new Subject(entry.groupId(), entry.key());
    latest.remove(subject);
    if (entry.value() != null) {
      latest.put(subject, entry);
    }
  }

  @Override
  public Iterator<Entry> iterator() {
    return latest.values().iterator();
  }
}
