package dev.millrace.pipe.runtime;

import java.util.List;

/**
 * Where a pipe's records go. Any failure but {@link RecordRejectedException} means that the target
 * is down.
 */
public interface PipeSink {
  /** Opens the lane, and puts it where the target needs it to go on. */
  default void open(AssignedPartition partition) throws Exception {
    partition.open();
  }

  /** Whether only {@link #write} may move the position, as the target has a part in storing it. */
  default boolean ownsPosition() {
    return false;
  }

  /** The most items in one write. */
  default int maxBatchSize() {
    return PipeSource.MAX_RECORDS;
  }

  /** Delivers all of the items, of which there may be none, and moves the lane to {@code next}. */
  void write(AssignedPartition partition, List<PipeRecord> records, SourcePosition next)
      throws Exception;

  /** Completes what was written, if it is due or if {@code force} says that it cannot wait. */
  default void flush(AssignedPartition partition, boolean force) throws Exception {}

  /** The lane is gone, with whatever was not settled. */
  default void discard(AssignedPartition partition) {}

  /** Drops any connection. It may be called from another thread, and the sink used again. */
  default void disconnect() {}
}
