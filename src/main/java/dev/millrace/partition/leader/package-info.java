/**
 * A partition's leader: it appends writes, serves its followers' fetches, shrinks and expands the
 * ISR, and advances the high watermark. Start with {@link
 * dev.millrace.partition.leader.PartitionLeader}; {@code IsrTracker} has the rules of the ISR.
 */
@NullMarked
package dev.millrace.partition.leader;

import org.jspecify.annotations.NullMarked;
