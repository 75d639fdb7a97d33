/**
 * Kafka's consumer group protocol (KIP-848), in which the broker assigns the partitions, to Kafka
 * consumers and WebSocket members alike. Start at {@link
 * dev.millrace.group.consumer.ConsumerGroup}. A rebalance computes the {@code TargetAssignment},
 * and the {@code RebalanceReconciler} moves each member toward it.
 */
@NullMarked
package dev.millrace.group.consumer;

import org.jspecify.annotations.NullMarked;
