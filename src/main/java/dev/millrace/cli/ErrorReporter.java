package dev.millrace.cli;

import dev.millrace.cli.common.BrokenPipeException;
import dev.millrace.cli.common.CommandException;
import dev.millrace.cli.common.Terminal;
import dev.millrace.cli.consume.GetCommand;
import dev.millrace.client.MillraceException;
import dev.millrace.client.internal.common.ClientErrors;
import dev.millrace.model.BrokerException;
import dev.millrace.model.StartupException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.util.Arrays;
import java.util.Set;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.TypeConversionException;
import picocli.CommandLine.UnmatchedArgumentException;

/**
 * Turns a command's exception into one line on standard error and an exit code. Only a bug prints a
 * stack trace.
 */
final class ErrorReporter {
  private final Terminal terminal;

  ErrorReporter(Terminal terminal) {
    this.terminal = terminal;
  }

  int usageError(ParameterException error, String[] args) {
    CommandLine command = error.getCommandLine();
    if (String.valueOf(error.getMessage()).equals("Missing required subcommand")) {
      command.usage(command.getErr());
      return ExitCode.USAGE;
    }
    printError(error.getMessage());
    UnmatchedArgumentException.printSuggestions(error, command.getErr());
    if (command.getCommand() instanceof GetCommand && hasUnknownOption(command, args)) {
      terminal.note(
          "Put -- before a key that starts with '-', as in 'millrace get TOPIC -- -KEY'.");
    }
    return pointToHelp(command.getCommandSpec().qualifiedName());
  }

  int commandFailed(Exception thrown, String command) {
    Throwable failure = ClientErrors.unwrap(thrown);
    if (failure instanceof UncheckedIOException unchecked && unchecked.getCause() != null) {
      failure = unchecked.getCause();
    }
    if (failure instanceof BrokenPipeException) {
      return ExitCode.OK;
    }
    if (failure instanceof TypeConversionException
        || (failure instanceof CommandException own && own.exitCode() == ExitCode.USAGE)) {
      printError(failure.getMessage());
      return pointToHelp(command);
    }
    if (failure instanceof NoSuchFileException missing) {
      printError(missing.getFile() + ": no such file");
    } else if (failure instanceof AccessDeniedException denied) {
      printError(denied.getFile() + ": permission denied");
    } else if (failure instanceof KafkaException || thrown instanceof KafkaException) {
      printError(ClientErrors.translate(failure).getMessage());
    } else if (failure instanceof CommandException
        || failure instanceof StartupException
        || failure instanceof MillraceException
        || failure instanceof BrokerException
        || failure instanceof IOException) {
      printError(failure.getMessage());
    } else {
      thrown.printStackTrace(terminal.err());
    }
    return ExitCode.SOFTWARE;
  }

  private static boolean hasUnknownOption(CommandLine command, String[] args) {
    Set<String> known = command.getCommandSpec().optionsMap().keySet();
    return Arrays.stream(args)
        .takeWhile(arg -> !arg.equals("--"))
        .anyMatch(arg -> arg.startsWith("-") && !known.contains(arg.split("=", 2)[0]));
  }

  private void printError(@Nullable String message) {
    terminal.note("millrace: " + String.valueOf(message).replaceAll("\\s*\\R\\s*", " "));
  }

  private int pointToHelp(String command) {
    terminal.note("See '" + command + " --help'.");
    return ExitCode.USAGE;
  }
}
