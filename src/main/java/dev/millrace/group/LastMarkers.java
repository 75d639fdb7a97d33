package dev.millrace.group;

import dev.millrace.coordinator.Quota;
import dev.millrace.group.core.Ledger;
import dev.millrace.group.store.Entry;
import dev.millrace.group.store.Key;
import dev.millrace.group.store.Value;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Where each producer's last transaction in each group was decided, which tells requests that come
 * late. It is kept apart from the groups, so that it neither makes one exist nor goes with one.
 */
final class LastMarkers {
  /** Far longer than any request is on its way. */
  static final long LIFETIME_MS = 3_600_000;

  /** Beyond this many, the oldest is forgotten. */
  static final int MAX_MARKERS = 10_000;

  private record Subject(String groupId, Key.Marker key) {}

  private final Outbox outbox;
  private final Quota quota;

  /** In order of arrival. */
  private final Map<Subject, Value.Marker> markers = new LinkedHashMap<>();

  LastMarkers(Outbox outbox, Quota quota) {
    this.outbox = outbox;
    this.quota = quota;
  }

  void apply(String groupId, Key.Marker key, Value.@Nullable Marker value) {
    var subject = new Subject(groupId, key);
    long bytes = Ledger.ENTRY_BYTES + groupId.length();
    if (markers.remove(subject) != null) {
      quota.add(-bytes);
    }
    if (value != null) {
      markers.put(subject, value);
      quota.add(bytes);
    }
  }

  /** Whether a marker has come that was decided at or after this position. */
  boolean hasReached(String groupId, long producerId, long position) {
    Value.Marker last = markers.get(new Subject(groupId, new Key.Marker(producerId)));
    return last != null && last.decision() >= position;
  }

  void note(String groupId, long producerId, long decision, long nowMs) {
    store(new Subject(groupId, new Key.Marker(producerId)), new Value.Marker(decision, nowMs));
    expire(nowMs);
  }

  void expire(long nowMs) {
    while (!markers.isEmpty()) {
      var oldest = markers.entrySet().iterator().next();
      if (markers.size() <= MAX_MARKERS && nowMs - oldest.getValue().arrivedMs() <= LIFETIME_MS) {
        return;
      }
      store(oldest.getKey(), null);
    }
  }

  private void store(Subject subject, Value.@Nullable Marker value) {
    outbox.store(new Entry(subject.groupId(), subject.key(), value));
    apply(subject.groupId(), subject.key(), value);
  }
}
