/**
 * The Vert.x event bus between nodes, which Hazelcast clusters. Start at {@link
 * dev.millrace.cluster.eventbus.EventBusLink}.
 */
@NullMarked
package dev.millrace.cluster.eventbus;

import org.jspecify.annotations.NullMarked;
