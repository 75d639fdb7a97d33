/**
 * Requests to group coordinators. Start at {@code GroupCoordinatorClient}. {@code
 * LeasedWebMembership} keeps a WebSocket member in its group, as a Kafka consumer's heartbeat
 * thread does.
 */
@NullMarked
package dev.millrace.broker.group;

import org.jspecify.annotations.NullMarked;
