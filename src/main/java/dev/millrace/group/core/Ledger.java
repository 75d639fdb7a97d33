package dev.millrace.group.core;

import dev.millrace.coordinator.Quota;
import dev.millrace.group.store.Key;
import dev.millrace.group.store.Value;
import org.jspecify.annotations.Nullable;

/** One group's way to the log. */
public interface Ledger {
  /** What a key costs in memory, whatever its value. */
  long ENTRY_BYTES = 256;

  String groupId();

  /** Stores the record, and applies it before returning. A null value deletes the key. */
  void store(Key key, @Nullable Value value);

  /** Tells the operator why a member that did not ask to leave is being removed. */
  void noteDropped(String memberId, String why);

  /** How many more bytes the group would hold if this were stored. */
  long growthBytes(Key key, Value value);

  /** Counts what is stored by itself. Whatever else a group holds is added to it by hand. */
  Quota quota();
}
