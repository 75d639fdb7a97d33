package dev.millrace.web;

import static dev.millrace.testing.RawClient.fetchAt;
import static dev.millrace.testing.RawClient.fetching;
import static dev.millrace.testing.RawClient.production;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.testing.Batches;
import dev.millrace.testing.TestBroker;
import java.nio.file.Path;
import java.util.List;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Time is only ever asserted to be long enough, which a busy machine cannot spoil. */
class QuotasTest {
  private static final int RATE = 100_000;

  @TempDir Path folder;

  private TestBroker broker;

  @AfterEach
  void stop() {
    broker.close();
  }

  @Test
  void aWriterIsToldToWaitAndIsHeldOnEveryPortIfItDoesNot() {
    broker = new TestBroker(folder).with("quotas.write-bytes-per-second", RATE).start();
    var kafka = broker.raw();
    var topic = kafka.topic(1);
    var http = new TestHttpClient(broker.httpPort());
    long start = System.nanoTime();

    var first =
        kafka
            .wire()
            .call(ProduceResponseData.class, production(topic, 0, Batches.ofSize(RATE * 5 / 2)));
    var refused = http.call("POST", "/v1/topics/" + topic.name() + "/records", "{'records':[{}]}");
    broker.raw().store(topic, 0, Batches.of("by another connection"));

    assertThat(first.throttleTimeMs()).isBetween(1500, 1510);
    assertThat(refused.json(429).get("code").asText()).isEqualTo("unavailable");
    assertThat(msSince(start)).isGreaterThan(1400);
  }

  @Test
  void aSocketsNextWriteWaits() {
    broker = new TestBroker(folder).with("quotas.write-by-user", "ANONYMOUS=" + RATE).start();
    try (var client = new TestWebSocketClient(broker.httpPort())) {
      long start = System.nanoTime();

      client
          .send("produce", "'topic':'t','records':[{'text':'%s'}]", "x".repeat(RATE * 3 / 2))
          .expect("produced");
      client.send("produce", "'topic':'t','records':[{}]").expect("produced");

      assertThat(msSince(start)).isGreaterThan(450);
    }
  }

  @Test
  void readersOnBothPortsShareOneRateAndMissNothing() {
    broker = new TestBroker(folder).with("quotas.read-bytes-per-second", RATE).start();
    var kafka = broker.raw();
    var topic = kafka.topic(1);
    kafka.store(topic, 0, Batches.of("x".repeat(RATE * 3 / 2)));
    kafka.store(topic, 0, Batches.of("last"));
    long start = System.nanoTime();

    var fetched = kafka.wire().call(FetchResponseData.class, fetching(topic, fetchAt(0, 0)));
    try (var client =
        new TestWebSocketClient(broker.httpPort()).subscribe(topic.name(), "'from':{'last':1}")) {
      assertThat(client.take(1).get(0).get("text").asText()).isEqualTo("last");
    }

    assertThat(fetched.throttleTimeMs()).isBetween(500, 510);
    assertThat(msSince(start)).isGreaterThan(450);
  }

  @Test
  void aStoredQuotaOverridesTheConfigOnOpenSocketsUntilItIsRemoved() {
    broker = new TestBroker(folder).with("quotas.write-bytes-per-second", 1L << 40).start();
    var http = new TestHttpClient(broker.httpPort());
    String topic = broker.topic(1);
    String write = "'topic':'%s','records':[{'text':'%s'}]";
    try (var reader =
            new TestWebSocketClient(broker.httpPort()).subscribe(topic, "'from':'earliest'");
        var writer = new TestWebSocketClient(broker.httpPort())) {
      String rates = "{'eachUser':true,'writeBytesPerSecond':%s,'readBytesPerSecond':%<s}";
      var set = http.call("PATCH", "/v1/quotas", rates.formatted(1)).json(200);
      assertThat(http.call("GET", "/v1/quotas", null).json(200).get("quotas")).containsExactly(set);

      writer.send("produce", write, topic, "x".repeat(10_000)).expect("produced");
      reader.take(1);
      writer.send("produce", write, topic, "held");
      http.call("POST", "/v1/topics/" + topic + "/records", "{'records':[{}]}").json(429);
      http.call("PATCH", "/v1/quotas", "{'eachUser':true,'writeBytesPerSecond':null}").json(200);
      writer.expect("produced");
      reader.expectNothing();

      http.call("PATCH", "/v1/quotas", rates.formatted("null")).json(200);
      assertThat(reader.take(1).get(0).get("text").asText()).isEqualTo("held");
      assertThat(http.call("GET", "/v1/quotas", null).json(200).get("quotas")).isEmpty();
    }
    for (String wrong :
        List.of(
            "{'user':'ann'}",
            "{'readBytesPerSecond':1}",
            "{'user':'','readBytesPerSecond':1}",
            "{'user':'ann','readBytesPerSecond':0}",
            "{'user':'ann','eachUser':true,'readBytesPerSecond':1}",
            "{'user':'ann','requestPercentage':1}")) {
      http.call("PATCH", "/v1/quotas", wrong).json(400);
    }
  }

  @Test
  void aTopicTooManyNamesTheLimitAndInternalOnesDoNotCount() {
    broker = new TestBroker(folder).with("topics.max", 2).start();
    broker.topic(1);
    broker.topic(1);

    assertThatThrownBy(() -> broker.topic(1)).hasMessageContaining("topics.max, which is 2");
  }

  private static long msSince(long startNanos) {
    return (System.nanoTime() - startNanos) / 1_000_000;
  }
}
