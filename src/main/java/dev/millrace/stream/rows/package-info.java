/**
 * What a key table holds, and its stored format. A table has a copy of each key's newest record,
 * and for a while of those that were replaced or expired, each linked to its key's previous and
 * next. So it can tell any reader what a change replaced, whatever the log has removed since. All
 * of this runs on workers. Start at {@link dev.millrace.stream.rows.TableKeys} for the format, and
 * {@link dev.millrace.stream.rows.TableEditor} for how records are applied.
 */
@NullMarked
package dev.millrace.stream.rows;

import org.jspecify.annotations.NullMarked;
