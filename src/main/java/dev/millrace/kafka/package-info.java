/**
 * The TCP front end, which speaks Kafka's protocol. It translates, and decides nothing.
 *
 * <p>Each API's handler is named for it, such as {@code ProduceApi} or {@code EndTxnApi}, and lies
 * in {@code records}, {@code group}, {@code transaction}, {@code admin} or {@code security}. {@code
 * protocol} has what handlers share, and {@code net} has the connections.
 */
@NullMarked
package dev.millrace.kafka;

import org.jspecify.annotations.NullMarked;
