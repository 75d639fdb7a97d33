/** The commands that write and read records. */
@NullMarked
package dev.millrace.cli.records;

import org.jspecify.annotations.NullMarked;
