package dev.millrace.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.testing.Cli;
import dev.millrace.testing.TestBroker;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** A change of settings says what it will delete, over HTTP and on the command line. */
class SettingsPreviewTest extends WebTestBase {
  @Override
  TestBroker configure(TestBroker unstarted) {
    return unstarted.withEncodedBus();
  }

  @Test
  void aDryRunCountsWhatAShorterRetentionDeletesAndChangesNothing() {
    String topic = topicOf(2, 10);

    assertThat(deletes(topic, "'retention.ms':7").get("records").asLong()).isEqualTo(10);
    assertThat(deletes(topic, "'retention.ms':'1 h'").get("warning").isNull()).isTrue();
    assertThat(deletes(topic, "'cleanup.policy':'compact'").get("compacts").asBoolean()).isTrue();
    assertThat(describe(topic).get("settings")).isEmpty();
  }

  @Test
  void leavingCompactionBringsRetentionIntoEffect() {
    String topic = broker.topic(1, "cleanup.policy", "compact", "retention.ms", "5");
    http.produce(topic, "{'key':'a','value':1}");

    assertThat(deletes(topic, "'retention.ms':1").get("records").asLong()).isZero();
    assertThat(deletes(topic, "'cleanup.policy':null").get("records").asLong()).isEqualTo(1);
  }

  @Test
  void aLimitOnSizeDeletesAsManyRecordsAsWasSaid() {
    String topic = broker.topic(1, "segment.bytes", "1048576");
    for (int i = 0; i < 4; i++) {
      http.produce(topic, "{'text':'%s'}".formatted("x".repeat(600_000)));
    }
    String change = "'retention.bytes':'1 MiB'";

    assertThat(deletes(topic, change).get("records").asLong()).isEqualTo(2);
    http.call("PATCH", "/v1/topics/" + topic, "{'settings':{" + change + "}}").json(200);
    await()
        .atMost(Duration.ofSeconds(30))
        .until(() -> describe(topic).at("/logs/0/start").asLong(), start -> start == 2);
  }

  @Test
  void theCommandAsksAPersonAndTellsAScript() {
    String topic = topicOf(1, 3);
    String[] alter = {"topic", "alter", topic, "--set", "retention.ms=30s"};

    assertThat(cli().run("topic", "alter", topic, "--set", alter[4], "--dry-run").ok().err())
        .contains("deletes all of the topic's records (3)");
    assertThat(cli().typing("n\n").run(alter).err()).contains("[y/N]", "Nothing was changed");
    assertThat(describe(topic).get("settings")).isEmpty();
    cli().typing("y\n").run(alter).ok();
    assertThat(describe(topic).at("/settings/retention.ms").asText()).isEqualTo("30000");

    alter[2] = topicOf(1, 3);
    assertThat(cli().run(alter).ok().err()).contains("deletes all", "Changed topic");
  }

  private JsonNode deletes(String topic, String settings) {
    String body = "{'dryRun':true,'settings':{" + settings + "}}";
    return http.call("PATCH", "/v1/topics/" + topic, body).json(200).get("deletes");
  }

  private JsonNode describe(String topic) {
    return http.get("/v1/topics/" + topic).json(200);
  }

  private Cli cli() {
    return new Cli(broker.bootstrap());
  }
}
