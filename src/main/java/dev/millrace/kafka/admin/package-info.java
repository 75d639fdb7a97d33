/** The Kafka calls about the cluster, its topics and their settings. */
@NullMarked
package dev.millrace.kafka.admin;

import org.jspecify.annotations.NullMarked;
