/**
 * Reads the log for subscribers who are behind its end, and for seeks: on background workers, a few
 * reads at a time, through a node-wide cache. Start at {@link
 * dev.millrace.stream.catchup.CatchUpReader}.
 */
@NullMarked
package dev.millrace.stream.catchup;

import org.jspecify.annotations.NullMarked;
