package dev.millrace.cli;

import dev.millrace.cli.common.ClosedPipe;
import dev.millrace.cli.common.Failure;
import dev.millrace.cli.common.Terminal;
import dev.millrace.client.MillraceException;
import dev.millrace.client.internal.Failures;
import dev.millrace.model.Refusal;
import dev.millrace.model.StartupException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.TypeConversionException;
import picocli.CommandLine.UnmatchedArgumentException;

/** Turns what a command throws into a line and an exit code. Only a bug shows its stack. */
final class Endings {
  private final Terminal terminal;

  Endings(Terminal terminal) {
    this.terminal = terminal;
  }

  int wrongCall(ParameterException wrong, String[] args) {
    CommandLine command = wrong.getCommandLine();
    if (String.valueOf(wrong.getMessage()).equals("Missing required subcommand")) {
      command.usage(command.getErr());
      return ExitCode.USAGE;
    }
    say(wrong.getMessage());
    UnmatchedArgumentException.printSuggestions(wrong, command.getErr());
    return pointToHelp(command.getCommandSpec().qualifiedName());
  }

  int failed(Exception thrown, String command) {
    Throwable failure = Failures.unwrap(thrown);
    if (failure instanceof UncheckedIOException unchecked && unchecked.getCause() != null) {
      failure = unchecked.getCause();
    }
    if (failure instanceof ClosedPipe) {
      return ExitCode.OK;
    }
    if (failure instanceof TypeConversionException
        || (failure instanceof Failure own && own.exitCode() == ExitCode.USAGE)) {
      say(failure.getMessage());
      return pointToHelp(command);
    }
    if (failure instanceof NoSuchFileException missing) {
      say(missing.getFile() + ": no such file");
    } else if (failure instanceof AccessDeniedException denied) {
      say(denied.getFile() + ": permission denied");
    } else if (failure instanceof KafkaException || thrown instanceof KafkaException) {
      say(Failures.translate(failure).getMessage());
    } else if (failure instanceof Failure
        || failure instanceof StartupException
        || failure instanceof MillraceException
        || failure instanceof Refusal
        || failure instanceof IOException) {
      say(failure.getMessage());
    } else {
      thrown.printStackTrace(terminal.err());
    }
    return ExitCode.SOFTWARE;
  }

  private void say(@Nullable String message) {
    terminal.note("millrace: " + String.valueOf(message).replaceAll("\\s*\\R\\s*", " "));
  }

  private int pointToHelp(String command) {
    terminal.note("See '" + command + " --help'.");
    return ExitCode.USAGE;
  }
}
