/**
 * Reading a log by offset and by timestamp. Start at {@link dev.millrace.log.read.LogReader}, whose
 * result is a {@link dev.millrace.log.read.Slice}.
 */
@NullMarked
package dev.millrace.log.read;

import org.jspecify.annotations.NullMarked;
