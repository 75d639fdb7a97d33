/** Groups whose partitions the broker assigns, to Kafka consumers and WebSocket members. */
@NullMarked
package dev.millrace.group.assigned;

import org.jspecify.annotations.NullMarked;
