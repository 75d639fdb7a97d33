/**
 * Parses the input of {@code produce} (lines, JSON or CSV) as a stream, and rejects what is
 * ambiguous. Start at {@code RecordSource}.
 */
@NullMarked
package dev.millrace.cli.input;

import org.jspecify.annotations.NullMarked;
