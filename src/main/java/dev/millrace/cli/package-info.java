/**
 * The command line, and what a standalone process needs: signals, logging and exit codes. Start at
 * {@code Main}. Each family of commands has a sub-package.
 */
@NullMarked
package dev.millrace.cli;

import org.jspecify.annotations.NullMarked;
