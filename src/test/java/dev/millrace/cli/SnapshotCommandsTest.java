package dev.millrace.cli;

import static dev.millrace.testing.TestBroker.get;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.cli.common.Terminal;
import dev.millrace.client.ClientOptions;
import dev.millrace.client.internal.view.Connector;
import dev.millrace.client.internal.view.ViewPoller;
import dev.millrace.testing.Cli;
import dev.millrace.testing.TestBroker;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class SnapshotCommandsTest {
  @AutoClose static TestBroker broker;

  @BeforeAll
  static void start(@TempDir Path folder) {
    broker = new TestBroker(folder).start();
  }

  @Test
  void getPrintsTheNewestValueOrSaysThatThereIsNone() {
    String topic = broker.topic(1);
    produce(
        topic,
        "{'key':'é','text':'old'}",
        "{'key':'é','text':'a\\u001b\\nb'}",
        "{'keyBase64':'/w==','value':{'n':1.50},'timestamp':7}",
        "{'key':'gone','value':1}",
        "{'key':'gone'}");

    assertThat(cli().run("get", topic, "é").ok().out()).isEqualTo("a\u001b\nb\n");
    assertThat(cli().atScreen().run("get", topic, "é").lines()).containsExactly("a\\u001b\\nb");
    assertThat(cli().run("get", topic, "/w==", "--base64", "--json").lines())
        .containsExactly(
            json("{'partition':0,'offset':2,'timestamp':7,'keyBase64':'/w==','value':{'n':1.50}}"));
    assertThat(cli().run("get", topic, "gone").failure()).contains("'gone' has no record");
    assertThat(cli().run("get", "typo", "k").failure()).contains("typo");
    assertThat(cli().run("get", topic, "?", "--base64").wrongCall()).contains("must be base64");
  }

  @Test
  void aSnapshotIsEachKeysNewestRecordAsAReplayPrintsIt() {
    String topic = broker.topic(1);
    produce(
        topic,
        "{'key':'a','value':1}",
        "{'key':'b','value':2}",
        "{'value':3}",
        "{'key':'b'}",
        "{'key':'a','text':' 4','headers':[{'name':'h','base64':'/g=='}]}",
        "{'key':'c','value':5}",
        "{'key':'d','base64':'AP8='}");

    assertThat(snapshot(topic, "--json").lines())
        .isEqualTo(cli().run("consume", topic, "--json").lines().subList(4, 7));
    assertThat(snapshot(topic, "--count=1").lines()).containsExactly(" 4");
    Cli.Result filtered = snapshot(topic, "--filter=value > 4");
    assertThat(filtered.lines()).containsExactly("5");
    assertThat(filtered.err()).contains("could not be evaluated on 1 record");
    assertThat(snapshot(broker.topic(2)).lines()).isEmpty();
    assertThat(snapshot(topic, "--filter=value >").wrongCall()).contains("--filter");
    assertThat(snapshot(topic, "--group=g").wrongCall()).contains("not both");
    assertThat(snapshot("typo").failure()).contains("typo");
  }

  @Test
  void followingPrintsRetractionsThatKeepACopyRight() {
    String topic = broker.topic(1);
    produce(topic, "{'key':'a','value':1}", "{'key':'b','value':2}");
    var out = new ByteArrayOutputStream();
    var terminal =
        new Terminal(
            InputStream.nullInputStream(),
            out,
            OutputStream.nullOutputStream(),
            Map.of("MILLRACE_SERVER", broker.bootstrap()),
            fd -> false);
    var exit = new CompletableFuture<Integer>();
    String[] args = {
      "consume", topic, "--from=snapshot", "--filter=value > 0", "-f", "--json", "--count=4"
    };
    new Thread(() -> exit.complete(Main.run(terminal, args))).start();
    await().until(() -> out.toString(UTF_8).lines().count() == 2);

    produce(
        topic,
        "{'key':'hidden','value':0}",
        "{'key':'a','value':0,'timestamp':7}",
        "{'key':'b','value':3}");

    assertThat(get(exit)).isZero();
    assertThat(out.toString(UTF_8).lines().toList().get(2))
        .isEqualTo(json("{'partition':0,'offset':3,'timestamp':7,'key':'a','retracted':true}"));
    cli().input(out.toByteArray()).run("produce", "copy", "--format=records").ok();
    assertThat(snapshot("copy").lines()).containsExactly("3");
  }

  @Test
  void aSnapshotCountsTheRecordsWhoseFieldIsNoBoolean() {
    String topic = broker.topic(1);
    produce(topic, "{'key':'a','value':{'open':'true'}}", "{'key':'b','value':{'open':true}}");

    Cli.Result result = snapshot(topic, "--filter=value.open");
    assertThat(result.lines()).containsExactly(json("{'open':true}"));
    assertThat(result.err()).contains("could not be evaluated on 1 record");
  }

  @Test
  @Timeout(15) // Less than a retrying command would take to give up.
  void damageEndsEachCommandAndIsNamed(@TempDir Path folder) throws IOException {
    try (var damaged = new TestBroker(folder).start()) {
      String topic = damaged.topic(1);
      new Cli(damaged.bootstrap())
          .input(json("{'k':'k'}"))
          .run("produce", topic, "--key-field=k")
          .ok();
      damaged.stop();
      try (var files = Files.walk(folder.resolve("topics"))) {
        Path segment =
            files.filter(it -> it.toString().matches(".*" + topic + ".*log")).findAny().get();
        byte[] bytes = Files.readAllBytes(segment);
        bytes[bytes.length - 2] ^= 1;
        Files.write(segment, bytes);
      }
      String server = damaged.start().bootstrap();

      assertThat(new Cli(server).run("get", topic, "k").failure()).contains("is damaged");
      assertThat(new Cli(server).run("consume", topic, "--from=snapshot").failure())
          .contains("is damaged");
      assertThat(new Cli(server).run("consume", topic).failure())
          .contains("00.log is damaged", "Reading can go on at offset 1");
    }
  }

  @Test
  void aKeyThatLooksLikeAnOptionGetsAHintThatWorks() {
    String topic = broker.topic(1);
    produce(topic, "{'key':'-x1','value':1}");

    assertThat(cli().run("get", topic, "-x1").wrongCall()).contains("millrace get TOPIC -- -KEY");
    assertThat(cli().run("get", topic).wrongCall()).doesNotContain(" -- ");
    assertThat(cli().run("get", topic, "--", "-x1").ok().out()).isEqualTo("1\n");
  }

  @Test
  void anOutageIsNotOverWhileAViewOpensButCannotBeRead(@TempDir Path folder) throws IOException {
    try (var broken = new TestBroker(folder).start()) {
      Files.createSymbolicLink(folder.resolve("views"), folder.resolve("missing/views"));
      var connector = new Connector(new ClientOptions().setServers(broken.bootstrap()));
      try (var reader = new ViewPoller(connector, broken.topic(1), null, true)) {
        await().pollInSameThread().until(() -> reader.poll().outage() != null);
        for (int i = 0; i < 3; i++) {
          assertThat(reader.poll().outage()).hasMessageContaining("cannot keep key tables");
        }
      }
    }
  }

  private static void produce(String topic, String... records) {
    cli().input(json(String.join("\n", records))).run("produce", topic, "--format=records").ok();
  }

  private static Cli.Result snapshot(String topic, String... options) {
    return cli()
        .run(
            Stream.concat(Stream.of("consume", topic, "--from=snapshot"), Stream.of(options))
                .toArray(String[]::new));
  }

  private static String json(String text) {
    return text.replace('\'', '"');
  }

  private static Cli cli() {
    return new Cli(broker.bootstrap());
  }
}
