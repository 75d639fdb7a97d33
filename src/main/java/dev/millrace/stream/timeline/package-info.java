/**
 * Reads a topic's partitions as one sequence in order of time, forwards or backwards, for pages.
 * Start at {@link dev.millrace.stream.timeline.Timeline}.
 */
@NullMarked
package dev.millrace.stream.timeline;

import org.jspecify.annotations.NullMarked;
