package dev.millrace.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

/** The short way to read the arguments must agree with picocli, or leave them to it. */
class ServeCommandTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "serve",
        "serve --set a=b",
        "serve --set a= --set a=b=c,d --set a=",
        "serve --set a=\"b\" --config @file --set a=${sys:user.name}",
        "serve --config serve"
      })
  void aPlainCallIsReadAsPicocliReadsIt(String call) {
    String[] args = call.split(" ", -1);
    CommandLine.ParseResult parsed = Main.commands(null, ServeCommand.NAME).parseArgs(args);
    assertThat(ServeCommand.ifPlain(args))
        .usingRecursiveComparison()
        .isEqualTo(parsed.subcommand().commandSpec().userObject());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "demo",
        "serve --help",
        "serve --check --help",
        "serve --set",
        "serve --set a",
        "serve --set =b",
        "serve --set --config=a",
        "serve --set=a=b --check",
        "serve --config --check",
        "serve --config a --config b",
        "serve --config a\0b",
        "serve a=b c=d"
      })
  void anyOtherIsLeftToPicocli(String call) {
    assertThat(ServeCommand.ifPlain(call.split(" ", -1))).isNull();
  }
}
