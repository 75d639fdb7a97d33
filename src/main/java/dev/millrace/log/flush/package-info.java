/**
 * Making appends durable: through the write-ahead log, or by a flush with its checkpoint and
 * snapshot. Start at {@link dev.millrace.log.flush.LogSyncer}.
 */
@NullMarked
package dev.millrace.log.flush;

import org.jspecify.annotations.NullMarked;
