package dev.millrace.pipe.runtime;

import dev.millrace.metadata.Topic;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where a pipe's records come from. */
public interface PipeSource {
  /** The most that a task holds of one partition at a time. */
  int MAX_BYTES = 4 << 20;

  int MAX_RECORDS = 20_000;

  interface Receiver {
    /** {@code next} may be beyond the last record, and there may be no record. */
    void accept(AssignedPartition partition, List<PipeRecord> records, SourcePosition next)
        throws Exception;
  }

  /** The topic whose partitions the group assigns, or null if it does not exist yet. */
  @Nullable Topic topic();

  /** Whether a task that is assigned this partition has anything to do. */
  default boolean reads(int partition) {
    return true;
  }

  SourcePosition earliest(AssignedPartition partition);

  /** Passes new records to the receiver, or waits a short while for some. */
  void poll(List<AssignedPartition> partitions, Receiver receiver) throws Exception;

  /** Whether nothing will ever come again, on any node. */
  default boolean isExhausted(List<AssignedPartition> partitions) {
    return false;
  }

  /** Closes any connection. Another thread may call this, and the source stays usable. */
  default void disconnect() {}
}
