package dev.millrace.cli.pipe;

import static dev.millrace.testing.PipeApi.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.Cli;
import dev.millrace.testing.Secured;
import dev.millrace.testing.TestBroker;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PipeCommandTest {
  private interface User {
    Cli.Result run(String... args);
  }

  private static Secured secured;

  @BeforeAll
  static void start(@TempDir Path folder) {
    secured =
        new Secured(
                new TestBroker(folder)
                    .with("pipes.fixed.from.topic", "none")
                    .with("pipes.fixed.to.topic", "nowhere"))
            .start();
  }

  @AfterAll
  static void stop() {
    secured.close();
  }

  private static User as(String user) {
    Cli cli =
        new Cli(secured.broker().bootstrap())
            .variable("MILLRACE_PASSWORD", Secured.passwordOf(user));
    return args ->
        cli.run(Stream.concat(Stream.of(args), Stream.of("--user", user)).toArray(String[]::new));
  }

  @Test
  void aPipeIsCreatedControlledAndDeletedAsItsOwner() {
    String user = secured.user();
    String source = secured.topic();
    String target = secured.topic();
    User cli = as(user);
    String[] create = {
      "pipe",
      "create",
      "p",
      "--from",
      source,
      "to.topic=" + target,
      "--filter",
      "true" + " ".repeat(4000) + "&& true",
      "map.n='" + "é".repeat(3900) + "'"
    };
    assertThat(cli.run("pipe", "list").failure()).contains("no right");
    secured.allow(user, "ALTER CLUSTER", "READ TOPIC " + source);
    assertThat(cli.run(create).failure()).contains("no right to WRITE", target);
    secured.allow(user, "WRITE TOPIC " + target);
    assertThat(cli.run(create).ok().err()).contains("Created pipe p.");

    assertThat(cli.run("pipe", "pause", "p", "--json").object().getString("state"))
        .isEqualTo("paused");
    assertThat(cli.run("pipe", "list").lines())
        .hasSize(3)
        .last()
        .asString()
        .matches("p +paused +0 +topic " + source + " +topic " + target);
    assertThat(
            cli.run("pipe", "alter", "p", "filter=", "--map", "value", "--json")
                .object()
                .getJsonObject("definition")
                .fieldNames())
        .containsExactly("from", "to", "map");
    secured.revoke(user, "READ TOPIC " + source);
    cli.run("pipe", "resume", "p").ok();
    eventually(
        () ->
            assertThat(cli.run("pipe", "describe", "p").ok().out())
                .contains("retrying", "by " + user, "no right to READ"));

    assertThat(cli.run("pipe", "resend", "p").failure()).contains("no dead-letters topic");
    assertThat(cli.run("pipe", "delete", "fixed").failure()).contains("config file");
    cli.run("pipe", "delete", "p").ok();
    assertThat(cli.run("pipe", "describe", "p").failure()).contains("no pipe named");
    assertThat(cli.run("pipe", "create", "p", "topic").wrongCall()).contains("FIELD=VALUE");
  }
}
