/**
 * Resolves where a subscriber wants to start, a {@link dev.millrace.stream.seek.StartPosition}, to
 * {@link dev.millrace.stream.seek.StartOffsets}. Start at {@link
 * dev.millrace.stream.seek.OffsetResolver}.
 */
@NullMarked
package dev.millrace.stream.seek;

import org.jspecify.annotations.NullMarked;
