package dev.millrace.log.flush;

/** Whether a flush also takes a snapshot. */
public enum SnapshotPolicy {
  /** If the {@link SnapshotScheduler} finds one worth its cost. */
  IF_DUE,
  /** If the latest snapshot is out of date at all. */
  IF_CHANGED,
  ALWAYS,
  /** Always, and the snapshot is fsynced, so that it survives a power cut. */
  DURABLY
}
