package dev.millrace.group;

import dev.millrace.coordinator.MemoryQuota;
import dev.millrace.group.common.GroupStore;
import dev.millrace.group.store.GroupKey;
import dev.millrace.group.store.GroupRecord;
import dev.millrace.group.store.GroupValue;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Each producer's last transaction marker in each group, by which late requests are recognised.
 * Markers are kept apart from the groups, so that a marker neither creates a group nor is deleted
 * with one.
 */
final class LastTxnMarkers {
  /** Far longer than any request can be in flight. */
  static final long LIFETIME_MS = 3_600_000;

  /** Beyond this many, the oldest is forgotten. */
  static final int MAX_MARKERS = 10_000;

  private record MarkerKey(String groupId, GroupKey.TxnMarker key) {}

  private final GroupEffects effects;
  private final MemoryQuota quota;

  /** In order of arrival. */
  private final Map<MarkerKey, GroupValue.TxnMarker> markers = new LinkedHashMap<>();

  LastTxnMarkers(GroupEffects effects, MemoryQuota quota) {
    this.effects = effects;
    this.quota = quota;
  }

  void apply(String groupId, GroupKey.TxnMarker key, GroupValue.@Nullable TxnMarker value) {
    var markerKey = new MarkerKey(groupId, key);
    long bytes = GroupStore.RECORD_OVERHEAD_BYTES + groupId.length();
    if (markers.remove(markerKey) != null) {
      quota.add(-bytes);
    }
    if (value != null) {
      markers.put(markerKey, value);
      quota.add(bytes);
    }
  }

  /**
   * Whether a marker has arrived that was decided at or after this position of the transaction log.
   */
  boolean hasReached(String groupId, long producerId, long position) {
    GroupValue.TxnMarker last =
        markers.get(new MarkerKey(groupId, new GroupKey.TxnMarker(producerId)));
    return last != null && last.decisionPosition() >= position;
  }

  void add(String groupId, long producerId, long decisionPosition, long nowMs) {
    write(
        new MarkerKey(groupId, new GroupKey.TxnMarker(producerId)),
        new GroupValue.TxnMarker(decisionPosition, nowMs));
    expire(nowMs);
  }

  void expire(long nowMs) {
    while (!markers.isEmpty()) {
      var oldest = markers.entrySet().iterator().next();
      if (markers.size() <= MAX_MARKERS && nowMs - oldest.getValue().arrivedMs() <= LIFETIME_MS) {
        return;
      }
      write(oldest.getKey(), null);
    }
  }

  private void write(MarkerKey markerKey, GroupValue.@Nullable TxnMarker value) {
    effects.store(new GroupRecord(markerKey.groupId(), markerKey.key(), value));
    apply(markerKey.groupId(), markerKey.key(), value);
  }
}
