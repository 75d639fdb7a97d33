/**
 * Log compaction, the job of Kafka's log cleaner. {@link dev.millrace.log.compaction.LogCompactor}
 * decides when a pass is due, and {@link dev.millrace.log.compaction.CompactionPass} runs one.
 */
@NullMarked
package dev.millrace.log.compaction;

import org.jspecify.annotations.NullMarked;
