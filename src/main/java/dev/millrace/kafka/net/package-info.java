/**
 * Kafka clients' connections: requests in, responses out in order, and the bounds on the memory of
 * both. Start at {@code KafkaConnection}.
 */
@NullMarked
package dev.millrace.kafka.net;

import org.jspecify.annotations.NullMarked;
