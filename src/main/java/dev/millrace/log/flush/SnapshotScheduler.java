package dev.millrace.log.flush;

import dev.millrace.log.format.LogSnapshot;
import dev.millrace.log.state.LogState;

/**
 * Decides which flushes take a snapshot, and which snapshots are fsynced. A snapshot costs its size
 * to write, and saves recovery from replaying the batches before it.
 */
final class SnapshotScheduler {
  /**
   * Just under the usual time between flushes, so that each of those flushes can take a snapshot.
   */
  private static final long MIN_INTERVAL_MS = 900;

  /** A snapshot must save recovery from reading this many times its own size. */
  private static final int MIN_SAVING_RATIO = 8;

  private static final long MAX_BYTES_BETWEEN_SNAPSHOTS = 64L << 20;
  private static final long MAX_BYTES_BETWEEN_DURABLE = 256L << 20;

  private final LogState log;

  /** The end offset of the snapshot that survives a power cut. */
  private long durableOffset;

  /** The log's appended bytes at the latest snapshot. Negative by what recovery replayed. */
  private long appendedAtSnapshot;

  /** Likewise at the latest durable snapshot. */
  private long appendedAtDurable;

  private long snapshotBytes;
  private long snapshotMs;

  /** Whether a flush has failed to write its files since a snapshot was last stored. */
  private boolean writeFailed;

  SnapshotScheduler(LogState log, RecoveredSnapshots recovered) {
    this.log = log;
    durableOffset = recovered.durableSnapshotOffset();
    snapshotBytes = recovered.snapshotBytes();
    appendedAtSnapshot = -recovered.replayedBytes();
    appendedAtDurable = appendedAtSnapshot;
  }

  long durableOffset() {
    return durableOffset;
  }

  boolean hasWriteFailed() {
    return writeFailed;
  }

  boolean needsSnapshot(SnapshotPolicy policy) {
    return switch (policy) {
      case IF_DUE -> isDue();
      case IF_CHANGED -> isStale() || log.appendedBytes() > appendedAtSnapshot;
      case ALWAYS, DURABLY -> true;
    };
  }

  /** Whether a snapshot taken at this point must be fsynced. */
  boolean needsDurable(SnapshotPolicy policy) {
    return policy == SnapshotPolicy.DURABLY
        || durableOffset < log.firstSegment().baseOffset()
        || log.appendedBytes() - appendedAtDurable >= MAX_BYTES_BETWEEN_DURABLE;
  }

  LogSnapshot takeSnapshot(boolean durable) {
    LogSnapshot snapshot = log.takeSnapshot();
    snapshotBytes = snapshot.size();
    snapshotMs = log.nowMs();
    appendedAtSnapshot = log.appendedBytes();
    if (durable) {
      appendedAtDurable = log.appendedBytes();
    }
    return snapshot;
  }

  void onStored(LogSnapshot snapshot, boolean durable) {
    writeFailed = false;
    if (durable) {
      durableOffset = snapshot.recoveryPoint().offset();
    }
  }

  void onWriteFailed() {
    writeFailed = true;
  }

  void onDurableDeleted() {
    durableOffset = 0;
  }

  /** An empty log that starts at this offset needs no snapshot. */
  void onRestart(long offset) {
    writeFailed = false;
    durableOffset = offset;
    snapshotBytes = 0;
    appendedAtSnapshot = log.appendedBytes();
    appendedAtDurable = log.appendedBytes();
  }

  private boolean isDue() {
    long bytes = log.appendedBytes() - appendedAtSnapshot;
    boolean savesEnough = bytes > MIN_SAVING_RATIO * snapshotBytes;
    if (Math.abs(log.nowMs() - snapshotMs) < MIN_INTERVAL_MS) {
      return savesEnough && bytes >= MAX_BYTES_BETWEEN_SNAPSHOTS;
    }
    return savesEnough || isStale();
  }

  /** Whether the stored snapshot is out of date for another reason than appends. */
  private boolean isStale() {
    return log.segmentsChangedSinceSnapshot() || writeFailed;
  }
}
