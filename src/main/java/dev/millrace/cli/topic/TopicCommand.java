package dev.millrace.cli.topic;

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
public final class TopicCommand {}
