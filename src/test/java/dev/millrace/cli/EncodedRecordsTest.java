package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.io.Resources;
import dev.millrace.cli.common.Terminal;
import dev.millrace.testing.Cli;
import dev.millrace.testing.RegistryApi;
import dev.millrace.testing.TestBroker;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PipedInputStream;
import java.io.PipedOutputStream;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EncodedRecordsTest {
  @AutoClose static TestBroker broker;
  private static int id;
  private static int keyId;

  @BeforeAll
  static void start(@TempDir Path folder) {
    broker = new TestBroker(folder).start();
    id =
        register(
            "order",
            "{'type':'record','name':'Order','fields':[{'name':'item','type':'string'},"
                + "{'name':'qty','type':['null','int','long']},{'name':'paid','type':'boolean','default':false}]}");
    keyId = register("item", "'string'");
  }

  @Test
  void recordsAreEncodedAndPrintedDecoded() throws IOException {
    String topic = broker.topic(1);
    produce(
            topic,
            "{'item':'rye','qty':1}\n{'item':'oat','qty':2}\n{'item':'rye','qty':3}",
            "--schema=order",
            "--key-schema=" + keyId,
            "--key-field=item")
        .ok();
    String last = json("{'item':'rye','qty':3,'paid':false}");

    assertThat(run("consume", topic).lines()).hasSize(3).endsWith(last);
    assertThat(run("consume", topic, "--filter=key == 'rye' && value.qty > 1").lines())
        .containsExactly(last);
    assertThat(run("consume", topic, "--from=snapshot", "--filter=value.qty > 2").lines())
        .containsExactly(last);
    assertThat(run("get", topic, "rye").lines()).containsExactly(last);
    URI records =
        URI.create("http://127.0.0.1:" + broker.httpPort() + "/v1/topics/" + topic + "/records");
    String http = Resources.toString(records.toURL(), UTF_8);
    assertThat(run("consume", topic, "--json").lines()).hasSize(3).allMatch(http::contains);
    assertThat(run("get", topic, "rye", "--json").lines())
        .isEqualTo(run("consume", topic, "--json").lines().subList(2, 3));
    assertThat(run("get", topic, "rye", "--raw").ok().out())
        .isEqualTo("\0\0\0\0" + (char) id + "\6rye\2\6\0\n");
    assertThat(
            run("consume", topic, "--raw", "--json", "--filter=value.qty == 3")
                .object()
                .getString("base64"))
        .startsWith("AAAA");
  }

  @Test
  void aCopyHasTheSameBytesAndWhatDoesNotDecodeStopsNothing() {
    String topic = broker.topic(1);
    // The first has the union's long, where its JSON alone would get the int.
    produce(
            topic,
            String.join(
                "\n",
                framed(id, 2, 'a', 4, 2, 0),
                framed(id, 9),
                framed(99, 0),
                framed(id, 2, 'b', 2, 2, 1),
                "{'key':'k','text':'plain'}",
                "{'key':'k'}"),
            "--format=records")
        .ok();
    List<String> printed = run("consume", topic, "--json").lines();

    assertThat(printed.get(0)).contains(json("'value':{'item':'a','qty':1,"), "original");
    assertThat(printed.get(1)).contains("schemaError", "does not fit schema " + id);
    assertThat(printed.get(2)).contains("No schema has the id 99");
    assertThat(printed.get(3)).doesNotContain("original", "base64");
    assertThat(run("consume", topic).ok().err()).contains("Offset 2 of partition 0", "id 99");
    String copy = broker.topic(1);
    produce(copy, String.join("\n", printed), "--format=records").ok();
    assertThat(run("consume", copy, "--json", "--raw").lines())
        .isEqualTo(run("consume", topic, "--json", "--raw").lines());

    produce(copy, printed.get(0).replace("\"a\"", "\"edited\""), "--format=records").ok();
    assertThat(run("consume", copy, "--last=1").ok().out()).contains("edited");
  }

  @Test
  void aRowsCellsTakeTheirFieldsTypes() {
    String topic = broker.topic(1);
    produce(
            topic,
            "item,qty,paid\n007,5,TRUE\n,,\ntrue,,\n,6,false\n",
            "--format=csv",
            "--schema=order",
            "--key-schema=item",
            "--key-field=item")
        .ok();

    assertThat(run("consume", topic).lines())
        .containsExactly(
            json("{'item':'007','qty':5,'paid':true}"),
            json("{'item':'true','qty':null,'paid':false}"),
            json("{'item':'','qty':6,'paid':false}"));
    assertThat(run("get", topic, "007").ok().out()).contains("007");
    assertThat(
            produce(topic, "item,qty\na,1\nb,many\n", "--format=csv", "--schema=order").failure())
        .contains("line 3: value.qty", "--skip 1 ");
  }

  @Test
  void whatDoesNotFitIsNamedAndAllBeforeItIsStored() {
    String topic = broker.topic(1);
    String good = "{'item':'rye','qty':1}\n";

    assertThat(
            produce(topic, good.repeat(7000) + "{'item':'a','paid':3}\n" + good, "--schema=order")
                .failure())
        .contains("line 7001: value.paid", "--skip 7000 ");
    assertThat(produce(topic, good + "{'item':}\n", "--schema=order").failure())
        .contains("line 2", "--skip 1 ");
    assertThat(run("consume", topic).lines())
        .hasSize(7001)
        .containsOnly(json("{'item':'rye','qty':1,'paid':false}"));
    assertThat(produce(topic, good, "--schema=typo").failure())
        .contains("'typo' not found", "No records");
    assertThat(produce(topic, "{'value':1,'schema':{'id':99}}", "--format=records").failure())
        .contains("id 99", "No records");
    assertThat(produce(topic, good, "--schema=order", "--format=lines").wrongCall())
        .contains("--format");
    assertThat(produce(topic, good, "--schema=order", "--dry-run").ok().out())
        .doesNotContain("item");
  }

  @Test
  void aRecordIsSentWhileThePipeStaysOpen() throws Exception {
    String topic = broker.topic(1);
    CompletableFuture<Integer> exitCode;
    try (var pipe = new PipedOutputStream()) {
      var terminal =
          new Terminal(
              new PipedInputStream(pipe),
              OutputStream.nullOutputStream(),
              OutputStream.nullOutputStream(),
              Map.of(),
              descriptor -> false);
      exitCode =
          CompletableFuture.supplyAsync(
              () ->
                  Main.run(
                      terminal,
                      "produce",
                      topic,
                      "--schema=order",
                      "--server=" + broker.bootstrap()));
      pipe.write(json("{'item':'rye'}\n").getBytes(UTF_8));
      pipe.flush();
      await().until(() -> run("consume", topic).lines().size() == 1);
    }
    assertThat(exitCode.get()).isZero();
  }

  private static String framed(int schemaId, int... body) {
    var bytes = ByteBuffer.allocate(5 + body.length).put((byte) 0).putInt(schemaId);
    IntStream.of(body).forEach(each -> bytes.put((byte) each));
    return "{'base64':'" + Base64.getEncoder().encodeToString(bytes.array()) + "'}";
  }

  private static int register(String subject, String schema) {
    return new RegistryApi(broker.httpPort()).register(subject, RegistryApi.avro(json(schema)));
  }

  private static Cli.Result produce(String topic, String input, String... options) {
    return new Cli(broker.bootstrap())
        .input(json(input))
        .run(Stream.concat(Stream.of("produce", topic), Stream.of(options)).toArray(String[]::new));
  }

  private static Cli.Result run(String... args) {
    return new Cli(broker.bootstrap()).run(args);
  }

  private static String json(String text) {
    return text.replace('\'', '"');
  }
}
