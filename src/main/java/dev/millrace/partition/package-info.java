/**
 * The verticles that own partitions: they order and deduplicate writes, serve reads, and replicate.
 *
 * <p>Start with {@link dev.millrace.partition.PartitionService}, which serves the requests of
 * {@code api}. {@code ReplicaManager} opens a {@code Partition} for each replica that the metadata
 * puts on this node, and that runs its {@code replica} as a {@code leader} or a {@code follower}.
 * Imports point one way: from here to {@code leader} and {@code follower}, then {@code replica},
 * {@code producer} and {@code api}.
 */
@NullMarked
package dev.millrace.partition;

import org.jspecify.annotations.NullMarked;
