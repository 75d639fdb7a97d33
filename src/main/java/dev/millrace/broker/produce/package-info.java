/**
 * The write path. {@code BatchAppender} takes Kafka clients' batches, {@code RecordPublisher} web
 * clients' single records, and {@code TransactionalProducer} the transactions of pipes.
 */
@NullMarked
package dev.millrace.broker.produce;

import org.jspecify.annotations.NullMarked;
