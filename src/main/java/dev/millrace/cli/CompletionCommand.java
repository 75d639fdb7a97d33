package dev.millrace.cli;

import dev.millrace.cli.common.CommandException;
import dev.millrace.cli.common.Terminal;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.AutoComplete;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Prints a script that completes commands and options. */
@Command(
    name = "completion",
    description = "Prints a script that completes commands and options, for bash or zsh.",
    footerHeading = "%nExamples:%n",
    footer = {
      "  source <(millrace completion)",
      "  millrace completion bash > ~/.local/share/bash-completion/completions/millrace"
    })
final class CompletionCommand implements Runnable {

  @Spec private @Nullable CommandSpec command;

  @Parameters(
      paramLabel = "SHELL",
      arity = "0..1",
      description = "bash or zsh. One script serves both.")
  private String shell = "bash";

  @Override
  public void run() {
    if (!Set.of("bash", "zsh").contains(shell)) {
      throw CommandException.usage("There is completion for bash and zsh, not for '" + shell + "'");
    }
    CommandSpec root = Objects.requireNonNull(command).root();
    Terminal.of(root).println(AutoComplete.bash(root.name(), root.commandLine()));
  }
}
