/**
 * The handlers of Kafka's APIs for the cluster, its topics and their configs. {@link
 * dev.millrace.kafka.admin.AdminApis} lists them.
 */
@NullMarked
package dev.millrace.kafka.admin;

import org.jspecify.annotations.NullMarked;
