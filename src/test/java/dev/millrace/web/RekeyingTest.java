package dev.millrace.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.millrace.testing.TestBroker;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.CreatePartitionsOptions;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.common.errors.InvalidPartitionsException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Adding partitions to a compacted topic, which moves its keys. */
class RekeyingTest extends WebTestBase {
  @Test
  void isRefusedOnceTheTopicHoldsRecords() {
    String topic = broker.topic(1, "cleanup.policy", "compact");
    http.grow(topic, 2);
    http.produce(topic, "{'key':'a','value':1}");

    assertThat(patch(topic, "'partitions':3").error(400, "bad_request"))
        .contains("compacted", "partitions.allow-rekeying");
    for (boolean validateOnly : List.of(true, false)) {
      var options = new CreatePartitionsOptions().validateOnly(validateOnly);
      var added =
          broker.admin().createPartitions(Map.of(topic, NewPartitions.increaseTo(3)), options);
      assertThatThrownBy(() -> added.all().get())
          .hasCauseInstanceOf(InvalidPartitionsException.class)
          .hasMessageContaining("partitions.allow-rekeying");
    }
    assertThat(partitionsOf(topic)).isEqualTo(2);
  }

  @Test
  void goesByTheSettingsOfTheSameRequest() {
    String topic = topicOf(1, 1);
    patch(topic, "'partitions':2,'settings':{'cleanup.policy':'compact'}")
        .error(400, "bad_request");
    assertThat(http.get("/v1/topics/" + topic).json(200).get("settings").toString())
        .doesNotContain("\"compact\"");

    patch(topic, "'settings':{'cleanup.policy':'compact'}").json(200);
    patch(topic, "'partitions':2,'settings':{'partitions.allow-rekeying':'true'}").json(200);
    assertThat(partitionsOf(topic)).isEqualTo(2);
  }

  @Test
  void compactionThenKeepsTheTombstonesAlsoAfterARestart() {
    String[] eager = {
      "cleanup.policy",
      "compact",
      "delete.retention.ms",
      "0",
      "max.compaction.lag.ms",
      "1",
      "partitions.allow-rekeying",
      "true"
    };
    String grown = broker.topic(1, eager);
    http.produce(grown, "{'key':'a','value':1}");
    http.grow(grown, 2);
    broker.restart();
    http = new TestHttpClient(broker.httpPort());
    String plain = broker.topic(2, eager);
    for (String topic : List.of(grown, plain)) {
      http.produce(
          topic,
          "{'key':'a','partition':1},{'key':'b','partition':1,'value':1},{'key':'b','partition':1,'value':2}");
    }

    await()
        .atMost(Duration.ofSeconds(30))
        .untilAsserted(() -> assertThat(keysOf(plain)).containsExactly("b"));
    assertThat(keysOf(grown)).containsExactlyInAnyOrder("a", "a", "b");
  }

  @Test
  @Tag("heavy")
  void aDeletedKeyDoesNotComeBackWhenItsTombstoneExpires() {
    String topic = broker.topic(1, "retention.ms", "2000");
    http.produce(topic, "{'key':'a','value':1}");
    http.grow(topic, 2);
    http.produce(topic, "{'key':'a','partition':1}");

    await()
        .pollInSameThread()
        .atMost(Duration.ofSeconds(30))
        .until(
            () -> {
              // This keeps the old record's segment from expiring.
              http.produce(topic, "{'key':'b','partition':0,'value':1}");
              boolean isGone = !keysOf(topic).contains("a");
              http.get("/v1/topics/" + topic + "/keys/a").error(404, "unknown_key");
              return isGone;
            });
    assertThat(
            http.get("/v1/topics/" + topic + "/records?limit=1")
                .json(200)
                .at("/records/0/offset")
                .asInt())
        .isOne();
  }

  private List<String> keysOf(String topic) {
    return http.get("/v1/topics/" + topic + "/records?from=earliest")
        .json(200)
        .get("records")
        .findValuesAsText("key");
  }

  private int partitionsOf(String topic) {
    return TestBroker.get(broker.admin().describeTopics(List.of(topic)).allTopicNames())
        .get(topic)
        .partitions()
        .size();
  }

  private TestHttpClient.Response patch(String topic, String fields) {
    return http.call("PATCH", "/v1/topics/" + topic, "{" + fields + "}");
  }
}
