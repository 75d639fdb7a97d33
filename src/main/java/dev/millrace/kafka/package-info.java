/** The TCP front end, which speaks Kafka's protocol. It translates, and decides nothing. */
@NullMarked
package dev.millrace.kafka;

import org.jspecify.annotations.NullMarked;
