package dev.millrace.cli.topic;

import dev.millrace.cli.common.CommandException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;

/** The parent of the commands for topics. */
@Command(
    name = "topic",
    description = "Lists, creates, describes, changes and deletes topics.",
    subcommands = {
      ListTopics.class,
      CreateTopics.class,
      DescribeTopic.class,
      AlterTopic.class,
      TrimTopic.class,
      DeleteTopics.class
    },
    footerHeading = "%nExamples:%n",
    footer = {
      "  millrace topic create orders --partitions 6",
      "  millrace topic list",
      "  millrace topic describe orders"
    })
public final class TopicCommand {
  static void checkPositive(String option, @Nullable Number count) {
    if (count != null && count.intValue() < 1) {
      throw CommandException.usage(option + " must be 1 or more, not " + count);
    }
  }
}
