/**
 * What the handlers of all Kafka APIs share: a request's context, reading and writing fields, and
 * error codes. Start at {@link dev.millrace.kafka.protocol.ApiTable}.
 */
@NullMarked
package dev.millrace.kafka.protocol;

import org.jspecify.annotations.NullMarked;
