/**
 * Making appends durable: group commit, checkpoints and snapshots. Start at {@link
 * dev.millrace.log.flush.LogFlusher}.
 */
@NullMarked
package dev.millrace.log.flush;

import org.jspecify.annotations.NullMarked;
