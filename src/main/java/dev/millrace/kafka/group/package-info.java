/**
 * The handlers of Kafka's APIs for groups and their offsets. {@link
 * dev.millrace.kafka.group.GroupApis} lists them.
 */
@NullMarked
package dev.millrace.kafka.group;

import org.jspecify.annotations.NullMarked;
