/**
 * The {@code consume} and {@code get} commands. {@code ConsumeCommand} has the options, and {@code
 * ConsumeLoop} polls, prints and commits. A snapshot has a loop of its own.
 */
@NullMarked
package dev.millrace.cli.consume;

import org.jspecify.annotations.NullMarked;
