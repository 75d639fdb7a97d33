package dev.millrace.pipe.runtime;

import dev.millrace.metadata.Topic;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where a pipe's records come from. */
public interface PipeSource {
  /** The most that a worker holds of one partition at a time. */
  int MAX_BYTES = 4 << 20;

  int MAX_RECORDS = 20_000;

  interface Receiver {
    /** {@code next} may be further on than the last item, and there may be no item. */
    void accept(AssignedPartition partition, List<PipeRecord> records, SourcePosition next)
        throws Exception;
  }

  /** The topic whose partitions the group deals out, or null if it does not exist yet. */
  @Nullable Topic topic();

  /** Whether holding this partition gives a worker anything to do. */
  default boolean reads(int partition) {
    return true;
  }

  SourcePosition earliest(AssignedPartition partition);

  /** Hands over what is new, or waits a short while for something. */
  void poll(List<AssignedPartition> partitions, Receiver receiver) throws Exception;

  /** Whether nothing will ever come again, on any node. */
  default boolean isExhausted(List<AssignedPartition> partitions) {
    return false;
  }

  /** Drops any connection. It may be called from another thread, and the source used again. */
  default void disconnect() {}
}
