package dev.millrace.cli;

import dev.millrace.model.StartupException;
import java.io.PrintWriter;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The fat jar's entry point. Exit 0 is success, 1 a failure, and 2 a wrong call. */
@Command(
    name = "millrace",
    description = "A durable, partitioned message log for Kafka clients and browsers.",
    subcommands = ServeCommand.class,
    synopsisSubcommandLabel = "COMMAND",
    mixinStandardHelpOptions = true,
    versionProvider = Main.Version.class,
    scope = ScopeType.INHERIT)
public final class Main {
  private Main() {}

  public static void main(String[] args) {
    if (args.length > 0 && args[0].equals(ServeCommand.NAME)) {
      // Before parsing, so that even a very early signal ends in a clean stop.
      StopSignal.listen();
    }
    System.exit(
        new CommandLine(new Main())
            .setExpandAtFiles(false)
            .setParameterExceptionHandler(Main::reportWrongCall)
            .setExecutionExceptionHandler(Main::reportFailure)
            .execute(args));
  }

  private static int reportWrongCall(ParameterException wrong, String[] args) {
    CommandLine command = wrong.getCommandLine();
    PrintWriter err = command.getErr();
    if (args.length == 0) {
      command.usage(err);
      return ExitCode.USAGE;
    }
    err.println("millrace: " + wrong.getMessage());
    UnmatchedArgumentException.printSuggestions(wrong, err);
    err.println("See '" + command.getCommandSpec().qualifiedName() + " --help'.");
    return ExitCode.USAGE;
  }

  private static int reportFailure(Exception failure, CommandLine command, ParseResult parsed) {
    if (failure instanceof StartupException) {
      String line = String.valueOf(failure.getMessage()).replaceAll("\\s*\\R\\s*", " ");
      command.getErr().println("millrace: " + line);
    } else {
      failure.printStackTrace(command.getErr());
    }
    return ExitCode.SOFTWARE;
  }

  static final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"millrace " + Main.class.getPackage().getImplementationVersion()};
    }
  }
}
