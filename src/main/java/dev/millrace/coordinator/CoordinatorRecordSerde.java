package dev.millrace.coordinator;

import dev.millrace.record.Message;
import org.jspecify.annotations.Nullable;

/** How a coordinator's entries lie in its log. */
public interface CoordinatorRecordSerde<E> {
  Message encode(E record, long nowMs);

  /** Throws an unchecked exception for anything but one whole entry of a known version. */
  E decode(byte @Nullable [] key, byte @Nullable [] value);

  /** Equal for the entries that replace one another. */
  Object compactionKey(E record);

  boolean isTombstone(E record);
}
