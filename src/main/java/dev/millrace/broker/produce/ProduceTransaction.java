package dev.millrace.broker.produce;

/**
 * The transactional id of a Produce request. With {@code addsPartition} a write adds its partition
 * to the transaction; otherwise the partition must be in it already.
 */
public record ProduceTransaction(String id, boolean addsPartition) {}
