/** The {@code topic} command, with a class for each subcommand. Start at {@code TopicCommand}. */
@NullMarked
package dev.millrace.cli.topic;

import org.jspecify.annotations.NullMarked;
