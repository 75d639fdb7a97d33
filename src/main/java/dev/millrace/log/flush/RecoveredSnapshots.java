package dev.millrace.log.flush;

/**
 * What recovery found of a log's checkpoint and snapshots.
 *
 * @param durableSnapshotOffset the end offset of the durable snapshot, or 0 without one
 * @param snapshotBytes the size of the snapshot that recovery used
 * @param replayedBytes how much recovery had to read past that snapshot
 */
public record RecoveredSnapshots(
    boolean hasCheckpoint, long durableSnapshotOffset, int snapshotBytes, long replayedBytes) {}
