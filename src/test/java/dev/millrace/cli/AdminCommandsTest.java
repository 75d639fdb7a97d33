package dev.millrace.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.testing.Cli;
import dev.millrace.testing.TestBroker;
import dev.millrace.testing.Wire;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.json.JsonObject;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData.JoinGroupRequestProtocol;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupRequestData.SyncGroupRequestAssignment;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The topic, group and cluster commands, against one node. */
class AdminCommandsTest {
  private static TestBroker broker;
  private static Cli cli;

  @BeforeAll
  static void start(@TempDir Path folder) {
    broker = new TestBroker(folder).start();
    cli = new Cli(broker.bootstrap());
  }

  @AfterAll
  static void stop() {
    broker.close();
  }

  @Test
  void aTopicIsCreatedAlteredAndDeleted() {
    assertThat(run("topic create life -p 2 --set retention.ms=5000000").ok().out()).isEmpty();
    assertThat(run("topic create life").failure()).contains("life", "exists");
    assertThat(run("topic create life --if-not-exists --json").object().getBoolean("created"))
        .isFalse();
    run("topic alter life -p 3 --set cleanup.policy=compact,delete --unset retention.ms").ok();
    assertThat(run("topic alter life -p 2 --set retention.ms=1").failure())
        .contains("has 3 partitions");
    assertThat(run("topic alter life -p 4 --set colour=red").failure()).contains("colour");

    JsonObject topic = run("topic describe life --json").object();
    assertThat(topic.getJsonObject("settings").getMap())
        .isEqualTo(Map.of("cleanup.policy", "compact,delete"));
    assertThat(topic.getJsonArray("partitions")).hasSize(3);
    assertThat(run("topic describe life --defaults").ok().out())
        .containsPattern("retention.ms +604800000");

    assertThat(run("topic delete life typo").failure())
        .isEqualTo("millrace: There is no topic 'typo'");
    assertThat(run("topic list").ok().out()).containsPattern("life +3 +1 +0 +0 B");
    run("topic delete life typo --if-exists").ok();
    assertThat(run("topic describe life").failure()).contains("no topic 'life'");
  }

  @Test
  void trimDeletesRecordsUnlessItIsADryRun() {
    String topic = withThreeRecords();

    assertThat(
            run("topic trim " + topic + " --to latest --dry-run --json")
                .array()
                .getJsonObject(0)
                .getLong("to"))
        .isEqualTo(3);
    assertThat(run("topic trim " + topic + " --to 4").failure()).contains("past the end");
    assertThat(run("topic trim " + topic + " --to 2").lines())
        .containsExactly(
            "PARTITION  OLD START  NEW START  DELETED", "        0          0          2        2");
    assertThat(run("topic list").ok().out()).containsPattern(topic + " +1 +1 +1 ");
  }

  @Test
  void seeksToAnEndAnOffsetAndATime() {
    String topic = withThreeRecords();
    assertThat(run("group seek seeker --to earliest").failure()).contains("no group 'seeker'");
    run("group seek seeker --to earliest --topic " + topic).ok();

    Map.of("latest", 0, "1", 2, "1970-01-01T01:00:02.5+01:00", 1, "15m", 0, "9999w", 3)
        .forEach(
            (place, lag) -> {
              run("group seek seeker --to " + place).ok();
              assertThat(run("group describe seeker --json").object().getInteger("lag"))
                  .as(place)
                  .isEqualTo(lag);
            });

    run("group seek seeker --to 1").ok();
    assertThat(run("group seek seeker --to 3 --dry-run").ok().out()).containsPattern(" 0 +1 +3\n");
    assertThat(run("group seek seeker --to 4").failure()).contains("past the end");
    assertThat(run("group seek seeker --to 0 --partition 1").failure()).contains("no partition 1");
    assertThat(run("group list").ok().out()).containsPattern("seeker +Empty +0 +0 +2 +" + topic);
    run("group delete seeker").ok();
    assertThat(run("group delete seeker").failure()).contains("no group 'seeker'");
  }

  @Test
  void showsWebMembersAsActiveOrStandbyAndTheirNamesAsText() {
    String topic = withThreeRecords();
    Vertx vertx = Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1));
    try {
      var sockets = vertx.createWebSocketClient();
      var socket = sockets.connect(broker.httpPort(), "127.0.0.1", "/v1/ws").await();
      for (String name : List.of("first", "\033[2J\u009bsecond")) {
        socket.writeTextMessage(
            JsonObject.of(
                    "op",
                    "subscribe",
                    "id",
                    "id" + name.length(),
                    "topic",
                    topic,
                    "group",
                    "web",
                    "name",
                    name)
                .encode());
        await()
            .pollInSameThread()
            .pollInterval(Duration.ofMillis(20))
            .until(
                () ->
                    run("group describe web")
                        .out()
                        .matches(
                            "(?s).*Total lag  3.*" + name.substring(name.length() - 5) + ".*"));
      }

      assertThat(run("group describe web").ok().out())
          .contains("1 active, 1 standby")
          .containsPattern("first +active +127.0.0.1 +3 +" + topic + ":0")
          .containsPattern("\\\\u001b\\[2J\\\\u009bsecond +standby");
      Cli.Result json = run("group describe web --json");
      assertThat(json.out()).doesNotContain("\033", "\u009b");
      assertThat(json.object().getJsonArray("members").getJsonObject(0).getString("name"))
          .isEqualTo("\033[2J\u009bsecond");
      assertThat(run("group seek web --to 0").failure()).contains("has members");
    } finally {
      vertx.close().await();
    }
  }

  @Test
  void showsAClassicConsumer() {
    String topic = withThreeRecords();
    var consumer = broker.consumer(Map.of("group.id", "classic", "client.id", "old"));
    consumer.subscribe(List.of(topic));
    await().pollInSameThread().until(() -> !consumer.poll(Duration.ofMillis(100)).isEmpty());

    assertThat(run("group describe classic").ok().out())
        .containsPattern("old +active")
        .containsPattern(topic + " +0 +- +3 +- +old");
  }

  @Test
  void aNonConsumerGroupIsShownAndLeftAlone() {
    var join =
        new JoinGroupRequestData()
            .setGroupId("connect")
            .setSessionTimeoutMs(60_000)
            .setRebalanceTimeoutMs(60_000)
            .setProtocolType("workers");
    join.protocols().add(new JoinGroupRequestProtocol().setName("p").setMetadata(new byte[] {1}));
    Wire wire = broker.wire();
    JoinGroupResponseData joined = wire.call(JoinGroupResponseData.class, join, 3);
    var share =
        new SyncGroupRequestAssignment()
            .setMemberId(joined.memberId())
            .setAssignment(new byte[] {3});
    var sync =
        new SyncGroupRequestData()
            .setGroupId("connect")
            .setMemberId(joined.memberId())
            .setGenerationId(joined.generationId())
            .setAssignments(List.of(share));
    assertThat(wire.call(SyncGroupResponseData.class, sync, 3).errorCode()).isZero();
    String topic = broker.topic(1);

    assertThat(run("group describe connect").ok().out()).contains("Stable", "1 active, 0 standby");
    assertThat(run("group list").ok().out()).containsPattern("connect +Stable +1 +0");
    assertThat(run("group seek connect --to 0 --topic " + topic).failure()).contains("has members");
    assertThat(run("consume " + topic + " --group connect").failure())
        .contains("connect", "not consumers");
  }

  @Test
  void showsAClusterOfOne() {
    String topic = broker.topic(1);

    assertThat(run("cluster").ok().out())
        .contains("1 of 1 up")
        .containsPattern("Controller +node 1")
        .containsPattern("1 +" + broker.bootstrap() + " +- +up");
    assertThat(run("cluster status --json").object().getJsonArray("behind")).isEmpty();
    assertThat(run("cluster elect " + topic).ok().out()).contains("not needed");
    assertThat(run("cluster move " + topic + " --to 7").failure()).contains("7");
    run("cluster remove 1").failure();
    assertThat(run("cluster elect --unclean").wrongCall()).contains("needs a topic");
  }

  @Test
  void aUsageErrorNamesItsCause() {
    Map.of(
            "topic", "Commands:",
            "topic creat", "topic create",
            "topic create a -p 0", "--partitions",
            "topic create a --set retention.ms", "KEY=VALUE",
            "topic alter a", "--set",
            "group seek g --to tomorrow", "'tomorrow'",
            "cluster move a --to 1,1", "twice",
            "cluster --json remove 1", "--json after 'remove'",
            "topic list --server http://127.0.0.1:1", "HOST:PORT",
            "topic list --user ann", "MILLRACE_PASSWORD")
        .forEach((call, fault) -> assertThat(run(call).wrongCall()).as(call).contains(fault));
  }

  private static Cli.Result run(String call) {
    return cli.run(call.split(" ", -1));
  }

  /** Their timestamps are the first three seconds of 1970. */
  private static String withThreeRecords() {
    String topic = broker.topic(1);
    var producer = broker.producer(Map.of());
    for (long second = 1; second <= 3; second++) {
      TestBroker.get(producer.send(new ProducerRecord<>(topic, 0, second * 1000, "key", "value")));
    }
    return topic;
  }
}
