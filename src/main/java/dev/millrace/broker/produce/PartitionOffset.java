package dev.millrace.broker.produce;

/** Where a record was stored. */
public record PartitionOffset(int partition, long offset) {}
