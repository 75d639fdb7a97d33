/** Kafka's calls to the transaction coordinator, and those behind its transactions tool. */
@NullMarked
package dev.millrace.kafka.transaction;

import org.jspecify.annotations.NullMarked;
