/**
 * The {@code consume} command. {@code ConsumeCommand} has the options, and {@code ConsumeLoop}
 * polls, prints and commits.
 */
@NullMarked
package dev.millrace.cli.consume;

import org.jspecify.annotations.NullMarked;
