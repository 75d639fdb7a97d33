/** The Vert.x event bus between nodes, which Hazelcast clusters. */
@NullMarked
package dev.millrace.cluster.eventbus;

import org.jspecify.annotations.NullMarked;
