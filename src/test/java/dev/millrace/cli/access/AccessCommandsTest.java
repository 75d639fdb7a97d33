package dev.millrace.cli.access;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.Batches;
import dev.millrace.testing.Cli;
import dev.millrace.testing.RawClient;
import dev.millrace.testing.Secured;
import dev.millrace.testing.TestBroker;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AccessCommandsTest {
  @AutoClose static Secured secured;

  @BeforeAll
  static void start(@TempDir Path folder) {
    secured = new Secured(new TestBroker(folder)).start();
  }

  @Test
  void aUserIsAddedGivenRightsAndRemoved() {
    asAdmin("user add ann").ok();
    assertThat(asAdmin("user add ann").failure()).contains("exists");
    assertThat(asAdmin("user list").ok().lines())
        .anyMatch(line -> line.matches("ann +SCRAM-SHA-256, SCRAM-SHA-512"));
    assertThat(as("ann", "first password", "user list").failure())
        .contains("no right to DESCRIBE on the cluster");

    assertThat(
            asAdmin("acl allow ann read,write --topic shop. --group shop. --prefix --json")
                .ok()
                .array())
        .hasSize(3);
    asAdmin("acl allow ann describe --cluster").ok();
    assertThat(as("ann", "first password", "acl list ann").ok().lines()).hasSize(5);
    asAdmin("acl deny ann all --cluster --host 127.0.0.1").ok();
    as("ann", "first password", "acl list").failure();
    assertThat(asAdmin("acl remove ann --cluster --json").ok().array()).hasSize(2);
    assertThat(asAdmin("acl remove ann --cluster").failure()).contains("No ACL fits");

    asAdmin("user remove ann").ok();
    assertThat(asAdmin("user password ann").failure()).contains("no stored user");
    assertThat(asAdmin("user add admin").failure()).contains("auth.admin-password");
  }

  @Test
  void aPrefixWithoutANameRemovesNothing() {
    asAdmin("acl allow bob read --topic orders").ok();
    asAdmin("acl allow bob read --topic shop. --prefix").ok();

    assertThat(asAdmin("acl remove bob --prefix").wrongCall()).contains("--prefix needs");

    assertThat(asAdmin("acl remove bob --topic shop. --prefix --json").ok().array()).hasSize(1);
    assertThat(asAdmin("acl remove bob --json").ok().array()).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          acl allow ann read                      | Give operations, and --topic
          acl allow ann peek --topic t            | no operation 'peek'
          acl allow ann write --group g           | means nothing
          acl allow ann write --topic t --group g | anything for g
          acl deny ann read --topic shop.*        | add --prefix
          token ann                               | Give the secret
          """)
  void aRuleThatWouldNotDoWhatItSeemsToIsRefused(String command, String why) {
    assertThat(
            (command.startsWith("token") ? new Cli().run(command.split(" ")) : asAdmin(command))
                .wrongCall())
        .contains(why);
  }

  @Test
  void aTokenWorksAndKeepsItsFilter() throws Exception {
    Cli cli = new Cli().variable("MILLRACE_AUTH_JWT_SECRET", Secured.SECRET);
    String topic = secured.topic();
    secured
        .raw("admin")
        .store(
            new RawClient.Named(
                topic,
                TestBroker.get(secured.admin().describeTopics(List.of(topic)).allTopicNames())
                    .get(topic)
                    .topicId()),
            0,
            Batches.of("mine", "theirs"));
    String token = cli.run("token", "admin", "--filter", topic + "=offset == 0").ok().out().strip();
    var page =
        URI.create(
                "http://127.0.0.1:"
                    + secured.broker().httpPort()
                    + "/v1/topics/"
                    + topic
                    + "/records")
            .toURL()
            .openConnection();
    page.setRequestProperty("Authorization", "Bearer " + token);
    assertThat(new String(page.getInputStream().readAllBytes(), UTF_8))
        .contains("mine")
        .doesNotContain("theirs");
    assertThat(cli.run("token", "ann", "--filter", "t=key ==").wrongCall())
        .contains("--filter for t");
  }

  private static Cli.Result asAdmin(String command) {
    return as("admin", Secured.ADMIN_PASSWORD, command);
  }

  private static Cli.Result as(String user, String password, String command) {
    return new Cli(secured.broker().bootstrap())
        .variable("MILLRACE_PASSWORD", password)
        .variable("MILLRACE_NEW_PASSWORD", "first password")
        .run((command + " --user " + user).split(" "));
  }
}
