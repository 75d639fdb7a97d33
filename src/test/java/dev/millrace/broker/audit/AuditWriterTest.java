package dev.millrace.broker.audit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.disk.FakeDisk;
import dev.millrace.metadata.Topic;
import dev.millrace.testing.AuditReader;
import dev.millrace.testing.Batches;
import dev.millrace.testing.PipeApi;
import dev.millrace.testing.RawClient;
import dev.millrace.testing.TestBroker;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Entries reach the topic through faults and restarts, on a node that asks for no login. */
class AuditWriterTest {
  private static final Path FOLDER = Path.of("/data");
  private static final Path FILE = FOLDER.resolve("audit.unwritten");

  private final FakeDisk disk = new FakeDisk(3);

  @AutoClose
  private final TestBroker broker =
      new TestBroker(FOLDER).withDisk(disk).with("audit.enabled", true);

  @Test
  void entriesWaitWhileTheDiskIsFull() {
    RawClient client = broker.start().raw();
    RawClient.Named topic = client.create("big", 1);
    AuditReader trail = reader();
    trail.next("null topic.create topic:big done");
    disk.fill();
    RawClient.until(() -> client.produce(topic, 0, Batches.of("v".repeat(9999))).errorCode() != 0);

    RawClient.until(() -> http().call("DELETE", "/v1/topics/big", null).status() == 204);
    disk.makeRoom();

    assertThat(trail.next("null topic.delete topic:big done").getString("address"))
        .isEqualTo("127.0.0.1");
  }

  @Test
  void whatTheTopicCannotTakeBeforeAStopIsWrittenAfterTheNextStart() {
    broker.start();
    disk.watch(
        (operation, path) -> disk.failSyncs(path.toString().matches(".*/(wal/|__m\\w+t-).*")));
    broker.raw().create("first", 1);
    broker.raw().create("second", 1);
    broker.stop();
    assertThat(disk.exists(FILE)).isTrue();
    disk.watch((operation, path) -> disk.failSyncs(false));

    broker.start();

    assertThat(reader().upToNow(broker.admin()))
        .extracting(entry -> entry.getString("resource"))
        .containsSubsequence("topic:first", "topic:second");
    RawClient.until(() -> !disk.exists(FILE));
  }

  @Test
  void aStopWritesWhatWasOnlyCountedAndAStartAppliesTheRetention() {
    broker.start();
    for (int i = 0; i < 5; i++) {
      http().call("POST", "/v1/pipes/none/pause", "{}").refusal(404);
    }

    broker.with("audit.retention-ms", 123_456_789).restart();

    assertThat(disk.exists(FILE)).isFalse();
    assertThat(
            reader().upToNow(broker.admin()).stream()
                .filter(entry -> entry.getString("action").equals("pipe.pause"))
                .mapToLong(entry -> entry.getLong("count"))
                .sum())
        .isEqualTo(5);
    var topic = http().call("GET", "/v1/topics/" + Topic.AUDIT, null).json(200);
    assertThat(topic.at("/settings/retention.ms").asLong()).isEqualTo(123_456_789);
  }

  @Test
  void theAddressIsTheClientsAsATrustedProxyGivesIt() {
    broker.with("http.trusted-proxies", "127.0.0.1").start();
    String topic = broker.topic(1);
    var request =
        HttpRequest.newBuilder(
                URI.create("http://127.0.0.1:" + broker.httpPort() + "/v1/topics/" + topic))
            .header("X-Forwarded-For", "192.0.2.7")
            .DELETE();
    var client = HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();
    TestBroker.get(client.sendAsync(request.build(), HttpResponse.BodyHandlers.discarding()));

    JsonObject entry = reader().next("null topic.delete topic:" + topic + " done");
    assertThat(entry.getString("address")).isEqualTo("192.0.2.7");
  }

  @Test
  void theFileHasExactlyTheseBytesAndADamagedOneIsSetAside() throws IOException {
    broker.with("audit.enabled", false).start();
    var file = new UnwrittenEntries(disk, FOLDER);
    file.save(List.of("{}".getBytes(UTF_8), "[]".getBytes(UTF_8)));
    assertThat(HexFormat.of().formatHex(disk.readAll(FILE)))
        .isEqualTo("6de770b5000000017b7d0a5b5d0a");
    assertThat(file.load()).extracting(line -> new String(line, UTF_8)).containsExactly("{}", "[]");

    disk.corrupt(FILE, 9, new byte[] {0});

    assertThat(file.load()).isEmpty();
    assertThat(disk.exists(FOLDER.resolve("audit.unwritten.damaged"))).isTrue();
    http().call("GET", "/v1/topics/" + Topic.AUDIT, null).refusal(404);
  }

  private PipeApi http() {
    return new PipeApi(broker.httpPort());
  }

  private AuditReader reader() {
    return new AuditReader(broker.consumer(Map.of()));
  }
}
