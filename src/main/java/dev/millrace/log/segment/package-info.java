/**
 * A log's segments, their open files, and the scanners that read and validate their batches. Start
 * at {@link dev.millrace.log.segment.LogSegments} for the state, and at {@link
 * dev.millrace.log.segment.BatchScanner} for reading.
 */
@NullMarked
package dev.millrace.log.segment;

import org.jspecify.annotations.NullMarked;
