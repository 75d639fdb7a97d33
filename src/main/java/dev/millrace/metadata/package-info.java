/**
 * The cluster's metadata as every node holds it: nodes, topics, partition states, producer ids,
 * users, ACLs and pipes. Start at {@link dev.millrace.metadata.Metadata}, the immutable image, and
 * {@link dev.millrace.metadata.MetadataView}, which publishes the newest one. {@code controller}
 * decides each change, and {@code store} makes it durable.
 */
@NullMarked
package dev.millrace.metadata;

import org.jspecify.annotations.NullMarked;
