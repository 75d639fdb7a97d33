package dev.millrace.coordinator;

import dev.millrace.record.Message;
import org.jspecify.annotations.Nullable;

/** How a coordinator's entries lie in its log. */
public interface Layout<E> {
  Message encode(E entry, long nowMs);

  /** Throws an unchecked exception for anything but one whole entry of a known version. */
  E decode(byte @Nullable [] key, byte @Nullable [] value);

  /** Equal for the entries that replace one another. */
  Object subjectOf(E entry);

  boolean isTombstone(E entry);
}
