/** Kafka's calls that describe and alter client quotas. */
@NullMarked
package dev.millrace.kafka.quota;

import org.jspecify.annotations.NullMarked;
