package dev.millrace.stream.catchup;

import dev.millrace.model.PartitionId;

/**
 * A partition as it is between two steps of compaction. Caches go by this: a record from an earlier
 * edition may since have lost the tombstone that deletes it.
 */
public record PartitionVersion(PartitionId partition, long logVersion) {}
