/**
 * What leaders and followers have in common: the log with its high watermark, reads, flushes,
 * invariants and going offline. Start with {@link dev.millrace.partition.replica.Replica}.
 */
@NullMarked
package dev.millrace.partition.replica;

import org.jspecify.annotations.NullMarked;
