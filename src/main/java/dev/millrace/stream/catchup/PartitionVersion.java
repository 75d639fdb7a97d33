package dev.millrace.stream.catchup;

import dev.millrace.model.PartitionId;

/**
 * A partition at one version of its log, which changes with each compaction and leader epoch.
 * Caches are keyed by this, because a record cached at an earlier version may since have lost the
 * tombstone that deletes it.
 */
public record PartitionVersion(PartitionId partition, long logVersion) {}
