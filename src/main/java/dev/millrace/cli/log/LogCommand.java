package dev.millrace.cli.log;

import picocli.CommandLine.Command;

@Command(
    description = "Look into a broker's files. It needs no broker, and changes nothing.",
    synopsisSubcommandLabel = "COMMAND",
    subcommands = {DumpCommand.class, VerifyCommand.class},
    footerHeading = "%nExamples:%n",
    footer = {"  millrace log verify data", "  millrace log dump data/topics/quakes-*/0"})
public final class LogCommand {}
