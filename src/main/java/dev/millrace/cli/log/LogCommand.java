package dev.millrace.cli.log;

import picocli.CommandLine.Command;

@Command(
    description = "Look into a broker's files, or repair them. It needs no broker.",
    synopsisSubcommandLabel = "COMMAND",
    subcommands = {DumpCommand.class, VerifyCommand.class, RepairCommand.class},
    footerHeading = "%nExamples:%n",
    footer = {"  millrace log verify data", "  millrace log dump data/topics/quakes-*/0"})
public final class LogCommand {}
