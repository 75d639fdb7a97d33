package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cli.common.Terminal;
import dev.millrace.testing.Cli;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

class HelpTest {
  @Test
  void everyCommandHasExamplesOfItsOwnThatParse() {
    var terminal =
        new Terminal(
            InputStream.nullInputStream(),
            OutputStream.nullOutputStream(),
            OutputStream.nullOutputStream(),
            Map.of(),
            descriptor -> false);
    CommandLine root = Main.commands(terminal, "");

    assertThat(withSubcommands(root).toList())
        .hasSizeGreaterThan(20)
        .allSatisfy(
            command -> {
              String name = command.getCommandSpec().qualifiedName();
              String footer = String.join("\n", command.getCommandSpec().usageMessage().footer());
              assertThat(footer).contains(name);
              // Parse an example only up to its first shell operator.
              Pattern.compile("(?m)^  millrace ([^'\"$<>|#\\\\\n]*)($|[|>#])")
                  .matcher(footer)
                  .results()
                  .map(example -> example.group(1).strip().split(" +", -1))
                  .forEach(words -> Main.commands(terminal, words[0]).parseArgs(words));
            });
  }

  @Test
  void bashCompletesCommandsAndOptions(@TempDir Path folder) throws Exception {
    Path script =
        Files.writeString(folder.resolve("script"), new Cli().run("completion").ok().out());
    String ask =
        "source \"$0\"; COMP_LINE=\"$*\"; COMP_WORDS=(\"$@\"); COMP_CWORD=$(($# - 1)); _complete_millrace; echo \"${COMPREPLY[@]}\"";

    for (var each :
        Map.of(
                "millrace gro",
                "group",
                "millrace topic cr",
                "create",
                "millrace group seek --dr",
                "--dry-run")
            .entrySet()) {
      var bash = new ProcessBuilder("bash", "-c", ask, script.toString());
      bash.command().addAll(List.of(each.getKey().split(" ", -1)));
      assertThat(new String(bash.start().getInputStream().readAllBytes(), UTF_8).strip())
          .isEqualTo(each.getValue());
    }
  }

  @Test
  void aBrokenPipeIsQuietButAFullDiskIsNot() {
    assertThat(helpInto("Broken pipe")).isEqualTo("0");
    assertThat(helpInto("No space left on device"))
        .isEqualTo("millrace: Cannot write the output: No space left on device\n1");
  }

  /** Standard error, and then the exit code. */
  private static String helpInto(String failure) {
    var out =
        new OutputStream() {
          @Override
          public void write(int b) throws IOException {
            throw new IOException(failure);
          }
        };
    var err = new ByteArrayOutputStream();
    int exitCode =
        Main.run(
            new Terminal(InputStream.nullInputStream(), out, err, Map.of(), descriptor -> false),
            "topic",
            "--help");
    return err.toString(UTF_8) + exitCode;
  }

  private static Stream<CommandLine> withSubcommands(CommandLine command) {
    return Stream.concat(
        Stream.of(command),
        command.getSubcommands().values().stream().distinct().flatMap(HelpTest::withSubcommands));
  }
}
