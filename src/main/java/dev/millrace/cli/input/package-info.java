/** Reads records from files as people save them, a piece at a time, and refuses what is unclear. */
@NullMarked
package dev.millrace.cli.input;

import org.jspecify.annotations.NullMarked;
