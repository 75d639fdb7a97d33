package dev.millrace.coordinator;

import dev.millrace.record.RecordContents;
import org.jspecify.annotations.Nullable;

/** Converts a coordinator's records to and from the messages in its log. */
public interface CoordinatorRecordSerde<E> {
  RecordContents encode(E record, long nowMs);

  /** Throws an unchecked exception for anything but one whole record of a known version. */
  E decode(byte @Nullable [] key, byte @Nullable [] value);

  /** Equal for records that replace one another. */
  Object compactionKey(E record);

  boolean isTombstone(E record);
}
