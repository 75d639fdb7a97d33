package dev.millrace.group.common;

import dev.millrace.coordinator.MemoryQuota;
import dev.millrace.group.store.GroupKey;
import dev.millrace.group.store.GroupValue;
import org.jspecify.annotations.Nullable;

/** One group's way to the log. */
public interface GroupStore {
  /** What a key costs in memory, whatever its value. */
  long RECORD_OVERHEAD_BYTES = 256;

  String groupId();

  /** Stores the record, and applies it before returning. A null value deletes the key. */
  void write(GroupKey key, @Nullable GroupValue value);

  /** Tells the operator why a member that did not ask to leave is being removed. */
  void logFenced(String memberId, String why);

  /** How many more bytes the group would hold if this were stored. */
  long growthBytes(GroupKey key, GroupValue value);

  /** Counts what is stored by itself. Whatever else a group holds is added to it by hand. */
  MemoryQuota quota();
}
