package dev.millrace.broker.fetch;

import dev.millrace.partition.api.PartitionRequest.ReadPosition;

/** Where a fetch reads in one partition, and how much at most. */
public record PartitionFetch(ReadPosition position, int maxBytes) {}
