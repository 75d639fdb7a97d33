package dev.millrace.pipe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.config.Config;
import dev.millrace.config.ConfigLoader;
import dev.millrace.metadata.StoredPipe;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.model.StartupException;
import dev.millrace.pipe.definition.PipeDefinition;
import dev.millrace.pipe.definition.PipeDefinitionParser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** No pipe runs here, so nothing is ever connected to. */
class PipeValidatorTest {
  private static final String TABLE =
      "from: {topic: a}, to: {table: t, url: 'jdbc:postgresql://127.0.0.1/d'";

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "\"\" | pipes.p is empty",
        "from: {}, to: | pipes.p is empty",
        "to: {topic: b} | from needs a topic or a table",
        "from: {topic: a}, to: b | to needs a topic, table, url or folder",
        "from: {topic: a}, to: {topic: b}, filtr: x | filtr is not a field",
        "from: {topic: a}, to: {folder: f, zip: true} | to.zip is not a field of this pipe; it can have to.folder, to.gzip",
        "from: {topic: a}, to: {topic: b, folder: f} | to.folder is not a field",
        "from: {topic: 'a b'}, to: {topic: b} | cannot name a topic",
        "from: {topic: __millrace_groups}, to: {topic: b} | reserved",
        "from: {topic: a}, to: {topic: a} | loop",
        "from: {topic: a}, to: {topic: b}, dead-letters: a | loop",
        "from: {topic: a}, to: {topic: b}, dead-letters: b | another topic",
        "from: {topic: a}, to: {topic: b}, filter: offset | must give true or false",
        "from: {topic: a}, to: {folder: f, roll-ms: soon} | to.roll-ms must be a whole number",
        "from: {topic: a}, to: {topic: b}, filter: !deleted , map: key | put it in quotes",
        "from: {topic: a}, to: {topic: b}, filter: ! deleted | put it in quotes",
        "from: {topic: [a]}, to: {topic: b} | cannot name a topic",
        "from: {topic: a}, to: {url: 'http://127.0.0.1/?a=1&access_token=hunter2'} | cannot hold a password",
        "from: {topic: a}, to: {url: 'http://127.0.0.1/?password=${UNSET:-hunter2}'} | cannot hold a password",
        "from: {topic: a}, to: {url: 'http://127.0.0.1/', headers: {X-Token: '${UNSET:-hunter2}'}} | cannot be written out",
        "from: {topic: a}, to: {folder: 's3://bucket/archive'} | not a URL",
        "from: {topic: a}, to: {folder: 'file:/srv/archive'} | not a URL",
        "from: {topic: a}, to: {url: 'https://order_service/'} | underscore",
        "from: {topic: a}, to: {url: 'http://u:hunter2@order_service/'} | cannot hold a password",
        "from: {topic: a}, to: {url: 'http://order_service:70000/'} | must have a port",
        "from: {topic: a}, to: {url: 'http://127.0.0.1/', headers: {idempotency-key: k}} | gives each batch its own",
        "from: {topic: a}, to: {url: 'ftp://127.0.0.1/'} | must be an HTTP URL",
        "from: {topic: a}, to: {url: 'http://u:hunter2@127.0.0.1/'} | cannot hold a password",
        "from: {topic: a}, to: {url: 'http://127.0.0.1/', headers: {Authorization: hunter2}} | cannot be written out",
        "from: {topic: a}, to: {url: 'http://127.0.0.1/', headers: {Host: x}} | not a header",
        "from: {topic: a}, to: {table: a.b.c, url: x} | must be NAME or SCHEMA.NAME",
        "from: {topic: a}, to: {table: t, url: 'jdbc:none://127.0.0.1/d'} | jdbc.drivers-dir",
        "from: {topic: a}, to: {table: t, url: 'jdbc:postgresql://127.0.0.1/d?password=hunter2'} | cannot hold a password",
        "from: {table: t, url: 'jdbc:h2:d'}, to: {topic: b} | from.id is needed",
        "from: {table: t, url: 'jdbc:postgresql:d', id: id}, to: {folder: f} | to must be a topic",
        TABLE + ", password: hunter2} | cannot be written out",
        TABLE + ", password: '${UNSET:-hunter2}'} | cannot be written out",
        TABLE + ", password-env: '${SECRET}'} | not its value",
        TABLE + ", password-env: MILLRACE_TEST_UNSET} | MILLRACE_TEST_UNSET is not set",
        TABLE + ", password-file: no-such-file} | not a readable file",
        TABLE + ", key: 'a,,b'} | must name columns",
        TABLE + ", mode: merge} | must be insert or upsert"
      })
  void aMistakeIsNamedWithItsLine(String fields, String complaint) throws IOException {
    assertThatThrownBy(() -> dev.millrace.node.Node.check(load("pipes:\n  p: {" + fields + "}")))
        .isInstanceOf(StartupException.class)
        .hasMessageContainingAll("line 2", complaint)
        .hasMessageNotContaining("hunter2");
  }

  @Test
  void whatVariablesGiveIsUsedButNotShown() throws IOException {
    Config config =
        load(
            "pipes:\n  p: {"
                + TABLE
                + ", password: '${SECRET}'}}\n"
                + "  q: {from: {topic: a}, to: {url: 'http://127.0.0.1/?token=${SECRET}', headers: {X-Api-Key: '${SECRET}'}}}");
    List<PipeDefinition> pipes = PipeValidator.validateConfigFile(config);

    assertThat(((PipeDefinition.ToTable) pipes.get(0).to()).table().password().read())
        .isEqualTo("hunter2");
    assertThat(pipes.get(1).expansions()).containsOnly("hunter2");
    assertThat(
            List.of(
                    config.given(),
                    pipes.get(0).written(),
                    pipes.get(1).written(),
                    pipes.get(1).to().label())
                .toString())
        .contains("${SECRET}")
        .doesNotContain("hunter2");
  }

  @Test
  void expressionsNeedNoQuotesUnlessYamlWouldMisreadThem() throws IOException {
    List<PipeDefinition> pipes =
        PipeValidator.validateConfigFile(
            load(
                """
                pipes: # 🌋
                  strong: { from: { topic: quakes }, filter: value.mag >= 4.5, to: { topic: strong } }
                  whole: { from: { topic: quakes }, filter: '!deleted', map: { a: [key] }, to: { topic: b } }
                """));
    assertThat(pipes)
        .extracting(PipeDefinition::filter)
        .containsExactly("value.mag >= 4.5", "!deleted");
    assertThat(pipes.get(1).map()).isEqualTo("{\"a\": [key]}");
  }

  @Test
  void theGroupsNameIsFixedByThePipesNameAndTarget() throws IOException {
    List<PipeDefinition> pipes =
        PipeValidator.validateConfigFile(load("pipes:\n  p: {from: {topic: a}, to: {topic: b}}"));

    assertThat(pipes.get(0).group()).isEqualTo("millrace-pipe.p.7f9f5260");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "http://127.0.0.1:2/",
        "http://127.0.0.1/",
        "http://127.0.0.2:1/",
        "http://127.0.0.2:1/#@127.0.0.1:1",
        "jdbc:postgresql://127.0.0.1/d",
        "jdbc:postgresql:d",
        "jdbc:postgresql://127.0.0.1:1,127.0.0.2:1/d",
        "jdbc:postgresql://127.0.0.1:1,/d",
        "jdbc:postgresql://127.0.0.1:1/d?host=127.0.0.2",
        "jdbc:postgresql://127.0.0.1:1/d?ssl=true&PGPORT=2",
        "jdbc:postgresql://127.0.0.1:1/d?socketFactory=x",
        "jdbc:postgresql://127.0.0.1:1/d?sslmode=require%26port=2",
        "jdbc:postgresql://127.0.0.1:1/d?service=x",
        "jdbc:mysql://127.0.0.1:1/d?allowLoadLocalInfile=true",
        "jdbc:mysql://127.0.0.1:1,(host=127.0.0.2)/d",
        "jdbc:sqlite://127.0.0.1:1/d"
      })
  void anApiPipeReachesOnlyListedHosts(String url) {
    Config config = Config.of(Map.of("api-pipes.hosts", "127.0.0.1:1"));

    assertForbidden(
        config,
        url.startsWith("jdbc") ? Map.of("to.url", url, "to.table", "t") : Map.of("to.url", url));
  }

  @Test
  void nothingIsAllowedUntilItIsListed() throws IOException {
    Path secrets = Files.createDirectory(folder.resolve("secrets"));
    Path inside = Files.writeString(secrets.resolve("a"), "x");
    Path outside = Files.writeString(folder.resolve("b"), "x");
    Config config =
        Config.of(
            Map.of(
                "api-pipes.hosts",
                "127.0.0.1:1,[::1]",
                "api-pipes.secret-files",
                secrets.toString(),
                "api-pipes.secret-variables",
                "PATH"));
    String url = "http://127.0.0.1:1/";

    assertForbidden(Config.of(Map.of()), Map.of("to.url", url));
    assertForbidden(Config.of(Map.of()), Map.of("to.folder", folder.toString()));
    assertForbidden(config, Map.of("to.url", url, "to.token-env", "HOME"));
    for (Path file :
        List.of(
            outside,
            secrets.resolve("../b"),
            Files.createSymbolicLink(secrets.resolve("c"), outside))) {
      assertForbidden(config, Map.of("to.url", url, "to.token-file", file.toString()));
    }
    assertThatCode(
            () -> {
              declare(config, Map.of("to.url", url, "to.token-env", "PATH"));
              declare(
                  config,
                  Map.of(
                      "to.url",
                      "jdbc:postgresql://127.0.0.1:1,[::1]:7/d?sslmode=verify-full",
                      "to.table",
                      "t",
                      "to.password-file",
                      inside.toString()));
            })
        .doesNotThrowAnyException();
  }

  private static void assertForbidden(Config config, Map<String, String> target) {
    assertThatThrownBy(() -> declare(config, target))
        .isInstanceOfSatisfying(
            BrokerException.class,
            why ->
                assertThat(why.code()).as(why.getMessage()).isEqualTo(ErrorCode.POLICY_VIOLATION));
  }

  private static void declare(Config config, Map<String, String> target) {
    Map<String, String> fields = new HashMap<>(target);
    fields.put("from.topic", "a");
    var declared = new StoredPipe.Declared(UUID.randomUUID(), Principal.ANONYMOUS, fields);
    PipeValidator.validate(PipeDefinitionParser.fromApi("p", declared), List.of(), config);
  }

  private Config load(String yaml) throws IOException {
    Path file = Files.writeString(folder.resolve("millrace.yaml"), yaml);
    return ConfigLoader.load(
        file,
        Map.of("SECRET", "hunter2"),
        List.of("data-dir=" + folder.resolve("data")),
        warning -> {});
  }
}
