package dev.millrace.group.common;

import dev.millrace.coordinator.MemoryQuota;
import dev.millrace.group.store.GroupKey;
import dev.millrace.group.store.GroupValue;
import org.jspecify.annotations.Nullable;

/** Writes one group's records to the coordinator's log, and accounts for their memory. */
public interface GroupStore {
  /** What a key costs in memory, whatever its value. */
  long RECORD_OVERHEAD_BYTES = 256;

  String groupId();

  /** Appends the record, and applies it before returning. A null value is a tombstone. */
  void write(GroupKey key, @Nullable GroupValue value);

  /** Logs why a member that did not ask to leave is being removed. */
  void logFenced(String memberId, String reason);

  /** How many more bytes the group would hold if this were stored. */
  long growthBytes(GroupKey key, GroupValue value);

  /** Written records are counted automatically. Callers add whatever else the group holds. */
  MemoryQuota quota();
}
