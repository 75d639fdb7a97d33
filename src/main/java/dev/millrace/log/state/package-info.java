/**
 * The in-memory state of an open log, and the invariants that it keeps. Nothing here does I/O.
 * Start at {@link dev.millrace.log.state.LogState}.
 */
@NullMarked
package dev.millrace.log.state;

import org.jspecify.annotations.NullMarked;
