package dev.millrace.web;

import static dev.millrace.web.TestFolders.copy;
import static dev.millrace.web.TestFolders.replace;
import static dev.millrace.web.TestJson.numbered;
import static dev.millrace.web.TestJson.range;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.stream.rows.TableKeys;
import dev.millrace.stream.store.SortedStore;
import dev.millrace.stream.store.StoreSession;
import dev.millrace.testing.Cli;
import dev.millrace.testing.TestBroker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A key table is a cache: whatever happens to it, readers get the log's state or a clear error. */
class KeyTableFaultsTest {
  private static final int KEYS = 2000;

  @TempDir Path folder;
  private Path data;
  private TestBroker broker;
  private TestHttpClient http;
  private String topic;

  @BeforeEach
  void start() {
    data = folder.resolve("data");
    broker = new TestBroker(data).start();
    http = new TestHttpClient(broker.httpPort());
    topic = broker.topic(1, "cleanup.policy", "compact", "delete.retention.ms", "0");
    http.produce(topic, numbered(0, KEYS));
  }

  @AfterEach
  void stop() {
    broker.close();
  }

  @Test
  void itIsMadeOnFirstUseKeptOverARestartAndRemovedWithItsTopic() {
    assertThat(data.resolve("views")).doesNotExist();
    PagedView view = caughtUpView();
    broker.restart();
    http.produce(topic, "{'key':'0'}");

    assertThat(view.catchUp()).isEqualTo(range(1, KEYS));
    assertThat(view.resets).isZero();
    assertThat(metric("millrace_view_table_builds_total")).isZero();
    http.call("DELETE", "/v1/topics/" + topic, null);
    await().until(() -> !Files.exists(data.resolve("views")));
  }

  @Test
  void aDamagedOneIsRebuilt() throws IOException {
    PagedView view = caughtUpView();
    for (String files : List.of("*.sst", "MANIFEST-*", "CURRENT")) {
      broker.stop();
      try (var found = Files.newDirectoryStream(data.resolve("views"), files)) {
        for (Path file : found) {
          byte[] bytes = Files.readAllBytes(file);
          bytes[bytes.length * 2 / 3] ^= 0x10;
          Files.write(file, bytes);
        }
      }
      broker.start();

      caughtUpView();
      assertThat(view.catchUp()).isEqualTo(range(0, KEYS));
      assertThat(metric("millrace_view_table_builds_total")).as(files).isOne();
    }
  }

  @Test
  void oneOfAnotherFormatIsRebuilt() {
    caughtUpView();
    broker.stop();
    try (var store = SortedStore.open(data.resolve("views"), 1 << 20)) {
      StoreSession session = store.begin();
      try (session) {
        session.put(TableKeys.version(), new byte[] {TableKeys.FORMAT_VERSION + 1});
      }
      store.commit(session);
    }
    broker.start();

    caughtUpView();
    assertThat(metric("millrace_view_table_builds_total")).isOne();
  }

  @Test
  void anOldOneThatMissedATombstoneIsRebuiltAndItsReaderReset() throws IOException {
    changeSettings("'delete.retention.ms':'86400000'");
    PagedView view = caughtUpView();
    broker.stop();
    Files.move(data.resolve("views"), folder.resolve("old"));
    broker.start();
    http.produce(topic, "{'key':'0'},{'key':'1','value':1}");
    changeSettings("'delete.retention.ms':'0','max.compaction.lag.ms':'1'");
    String first = "/v1/topics/" + topic + "/records?limit=1&filter=key%3D%3D%220%22";
    await()
        .atMost(Duration.ofSeconds(30))
        .until(() -> http.get(first).json(200).get("records").isEmpty());
    changeSettings("'delete.retention.ms':'86400000'");
    broker.stop();
    Files.move(folder.resolve("old"), data.resolve("views"));
    broker.start();

    http.get("/v1/topics/" + topic + "/keys/0").error(404, "unknown_key");
    assertThat(view.catchUp()).isEqualTo(range(1, KEYS));
    assertThat(view.resets).isOne();
  }

  @Test
  void aStoredOneGoesOnOverCompactionThatCannotHaveRemovedATombstone() {
    topic = broker.topic(1, "cleanup.policy", "compact", "max.compaction.lag.ms", "1");
    http.produce(topic, numbered(0, 3));
    http.get("/v1/topics/" + topic + "/keys/0").json(200);
    http.produce(topic, numbered(3, 4));
    http.get("/v1/topics/" + topic + "/keys/3").json(200);
    broker.restart();
    http.produce(topic, "{'key':'1','value':9},{'key':'0'},{'key':'1','value':1}");
    String replaced = "/v1/topics/" + topic + "/records?filter=value%3D%3D9";
    await().until(() -> http.get(replaced).json(200).get("records").isEmpty());

    assertThat(new PagedView(http, topic, 100, true).catchUp()).containsExactly(1, 2, 3);
    assertThat(metric("millrace_view_table_builds_total")).isZero();
  }

  @Test
  void aPageEndsBeforeDamageAndTheNextNamesIt() throws IOException {
    topic = broker.topic(1);
    http.produce(topic, numbered(0, 2));
    http.produce(topic, numbered(2, 3));
    broker.stop();
    Path segment = folderOfTopic(data).resolve("0/00000000000000000000.log");
    byte[] bytes = Files.readAllBytes(segment);
    bytes[bytes.length - 2] ^= 1;
    Files.write(segment, bytes);
    broker.start();

    String path = "/v1/topics/" + topic + "/records";
    assertThat(http.get(path).json(200).at("/offsets/0").asInt()).isEqualTo(2);
    assertThat(http.get(path + "?offsets=%7B%220%22:2%7D").error(500, "internal"))
        .contains("Reading can go on at offset 3");
  }

  @Test
  void oneThatIsAheadOfARestoredLogIsRebuilt() throws IOException {
    broker.stop();
    copy(data, folder.resolve("backup"));
    broker.start();
    http.produce(topic, "{'key':'lost','value':-1}");
    http.get("/v1/topics/" + topic + "/keys/lost").json(200);
    broker.stop();
    Files.move(data.resolve("views"), folder.resolve("backup/views"));
    replace(data, folder.resolve("backup"));
    broker.start();
    http.produce(topic, numbered(KEYS, KEYS + 2));

    assertThat(new PagedView(http, topic, KEYS, true).catchUp()).isEqualTo(range(0, KEYS + 2));
  }

  @Test
  void anOldOneThatRetentionHasPassedIsRebuilt() throws IOException {
    topic = broker.topic(1);
    http.produce(topic, numbered(0, 3));
    var view = new PagedView(http, topic, 100, true);
    view.catchUp();
    broker.stop();
    copy(data.resolve("views"), folder.resolve("old"));
    broker.start();
    http.produce(topic, numbered(3, 8));
    view.catchUp();
    broker.stop();
    replace(data.resolve("views"), folder.resolve("old"));
    broker.start();
    var before = Map.of(new TopicPartition(topic, 0), RecordsToDelete.beforeOffset(6));
    TestBroker.get(broker.admin().deleteRecords(before).all());

    assertThat(view.catchUp()).containsExactly(6, 7);
  }

  @Test
  void readersOfRecordsThatALaterLeaderLacksAreReset() throws IOException {
    broker.stop();
    copy(data, folder.resolve("backup"));
    broker.start();
    http.produce(topic, "{'key':'0','value':0}");
    PagedView view = caughtUpView();
    String fields = "'from':'snapshot','group':'g'";
    try (var member = new TestWebSocketClient(http.port()).subscribe(topic, fields)) {
      member.expect("assigned");
      member.take(KEYS);
      member.send("commit", "'offsets':{'0':%d}", KEYS + 1).expect("committed");
    }
    broker.stop();
    // The group keeps its commit, and the topic goes back in an unclean election.
    replace(folderOfTopic(data), folderOfTopic(folder.resolve("backup")));
    broker.start();
    await().until(() -> metric("millrace_partitions_leaderless") == 1);
    new Cli(broker.bootstrap()).run("cluster", "elect", topic, "--unclean").ok();
    http.produce(topic, numbered(KEYS, KEYS + 2));

    assertThat(view.catchUp()).isEqualTo(range(0, KEYS + 2));
    assertThat(view.resets).isOne();
    try (var member = new TestWebSocketClient(http.port()).subscribe(topic, fields)) {
      member.expect("assigned");
      member.expect("reset");
      member.take(KEYS + 2);
    }
  }

  @Test
  void oneThatDoesNotFitIsRefusedByTheSettingsName() {
    caughtUpView();
    broker.with("views.max-bytes", 1000).restart();

    try (var client = new TestWebSocketClient(http.port()).subscribe(topic, "'from':'snapshot'")) {
      client.take(KEYS);
      assertThat(client.expectError("too_large").get("message").asText())
          .contains("views.max-bytes");
    }
    http.get("/v1/topics/" + topic + "/keys/0").error(413, "too_large");
    assertThat(http.get("/v1/topics/" + topic + "/records").json(200).get("records")).hasSize(100);
  }

  private void changeSettings(String fields) {
    http.call("PATCH", "/v1/topics/" + topic, "{'settings':{" + fields + "}}").json(200);
  }

  private PagedView caughtUpView() {
    var view = new PagedView(http, topic, KEYS / 2, true);
    assertThat(view.catchUp()).isEqualTo(range(0, KEYS));
    return view;
  }

  private double metric(String name) {
    return http.get("/metrics")
        .response()
        .body()
        .lines()
        .filter(line -> line.startsWith(name + " "))
        .mapToDouble(line -> Double.parseDouble(line.substring(name.length())))
        .findAny()
        .orElseThrow();
  }

  private Path folderOfTopic(Path dataFolder) throws IOException {
    try (var found = Files.newDirectoryStream(dataFolder.resolve("topics"), topic + "-*")) {
      return found.iterator().next();
    }
  }
}
