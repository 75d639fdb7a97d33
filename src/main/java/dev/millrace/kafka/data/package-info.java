/** The Kafka calls that write and read records and offsets. */
@NullMarked
package dev.millrace.kafka.data;

import org.jspecify.annotations.NullMarked;
