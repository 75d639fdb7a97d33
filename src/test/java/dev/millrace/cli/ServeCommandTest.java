package dev.millrace.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine.ParseResult;

/** picocli can split, unquote and expand arguments. Those of {@code serve} must stay as typed. */
class ServeCommandTest {
  @ParameterizedTest
  @ValueSource(strings = {"a=b", "a=", "a=b=c,d", "a=\"b\"", "a=${sys:user.name}"})
  void aSettingStaysAsTyped(String setting) {
    List<String> parsed = parse("serve", "--set", setting).matchedOptionValue("--set", List.of());
    assertThat(parsed).containsExactly(setting);
  }

  @Test
  void aFileNameMayStartWithAnAtSign() {
    Path parsed = parse("serve", "--config", "@file").matchedOptionValue("--config", Path.of(""));
    assertThat(parsed).isEqualTo(Path.of("@file"));
  }

  private static ParseResult parse(String... args) {
    return Main.commands(null, ServeCommand.NAME).parseArgs(args).subcommand();
  }
}
