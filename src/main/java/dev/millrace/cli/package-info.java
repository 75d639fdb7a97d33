/** The command line, and what a process of its own needs: signals, logging and exit codes. */
@NullMarked
package dev.millrace.cli;

import org.jspecify.annotations.NullMarked;
