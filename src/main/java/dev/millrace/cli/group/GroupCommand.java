package dev.millrace.cli.group;

import picocli.CommandLine.Command;

/** The parent of the commands for consumer groups. */
@Command(
    name = "group",
    description = "Shows consumer groups and their lag, moves their offsets, and deletes them.",
    subcommands = {ListGroups.class, DescribeGroup.class, SeekGroup.class, DeleteGroups.class},
    footerHeading = "%nExamples:%n",
    footer = {
      "  millrace group list",
      "  millrace group describe billing",
      "  millrace group seek billing --to 15m"
    })
public final class GroupCommand {}
