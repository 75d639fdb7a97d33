package dev.millrace.log.wal;

import dev.millrace.model.PartitionId;

/**
 * The log that an entry belongs to. Replay applies the entry only if the partition's folder still
 * holds this fencing token.
 */
public record FencedLog(PartitionId partition, long token) {}
