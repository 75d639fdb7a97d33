/**
 * The handlers of Kafka's APIs that write, read and delete a partition's records. {@link
 * dev.millrace.kafka.records.RecordApis} lists them.
 */
@NullMarked
package dev.millrace.kafka.records;

import org.jspecify.annotations.NullMarked;
