/** Kafka's calls for consumer groups and their offsets. */
@NullMarked
package dev.millrace.kafka.group;

import org.jspecify.annotations.NullMarked;
