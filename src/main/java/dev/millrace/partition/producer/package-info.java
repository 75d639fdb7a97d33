/**
 * Producer state: the sequence numbers, idempotency keys and transactions that a partition derives
 * from its log, and the validation of new batches against them. Start with {@link
 * dev.millrace.partition.producer.ProducerStateManager} and {@link
 * dev.millrace.partition.producer.AppendBuffer}.
 */
@NullMarked
package dev.millrace.partition.producer;

import org.jspecify.annotations.NullMarked;
