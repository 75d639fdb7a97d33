/**
 * The runtime that the group and transaction coordinators share. Each coordinator keeps its state
 * in a compacted internal topic, and runs one shard for each partition of that topic that its node
 * leads.
 *
 * <p>A coordinator implements {@link dev.millrace.coordinator.CoordinatorShard}. Start reading
 * there, and then at {@link dev.millrace.coordinator.ShardRunner}.
 */
@NullMarked
package dev.millrace.coordinator;

import org.jspecify.annotations.NullMarked;
