/**
 * The handlers of Kafka's APIs for producer ids and transactions. {@link
 * dev.millrace.kafka.transaction.TransactionApis} lists them.
 */
@NullMarked
package dev.millrace.kafka.transaction;

import org.jspecify.annotations.NullMarked;
