package dev.millrace.kafka;

import static dev.millrace.testing.TestBroker.get;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.kafka.protocol.ApiType;
import dev.millrace.testing.TestBroker;
import dev.millrace.testing.Wire;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ViewApisTest {
  @AutoClose static TestBroker broker;

  @BeforeAll
  static void start(@TempDir Path folder) {
    broker = new TestBroker(folder).start();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          GET_KEY    | no                                                        | JSON
          GET_KEY    | {'topic':'T','keyBase64':'?','waitMs':1}                  | keyBase64 is not base64
          GET_KEY    | {'topic':'T','keyBase64':'','waitMs':10001}               | waitMs
          OPEN_VIEW  | {'topic':'T','filtre':'true'}                             | unknown field
          OPEN_VIEW  | {'topic':'T','offsets':[0],'topicId':'x','view':'x'}      | topicId is no topic
          OPEN_VIEW  | {'topic':'T','offsets':[-1]}                              | offsets[0]
          FETCH_VIEW | {'waitMs':1}                                              | has no view
          """)
  void aWrongRequestIsRefusedByName(ApiType api, String body, String message) {
    JsonObject response = broker.wire().call(api, body.replace("'T'", "'" + broker.topic(1) + "'"));

    assertThat(response.getInteger("error")).isEqualTo(Errors.INVALID_REQUEST.code());
    assertThat(response.getString("message")).contains(message);
  }

  /** Time is only asserted to be long enough, which a busy machine cannot spoil. */
  @Test
  void aLookupCountsAgainstTheReadRateAndIsHeldByIt(@TempDir Path folder) {
    try (var limited =
        new TestBroker(folder).with("quotas.read-bytes-per-second", 100_000).start()) {
      String topic = limited.topic(1);
      get(limited.producer(Map.of()).send(new ProducerRecord<>(topic, "k", "x".repeat(150_000))));
      String lookup = "{'topic':'" + topic + "','keyBase64':'aw==','waitMs':10000}";
      assertThat(limited.wire().call(ApiType.GET_KEY, lookup).fieldNames()).contains("record");
      long startNanos = System.nanoTime();

      assertThat(limited.wire().call(ApiType.GET_KEY, lookup).fieldNames()).contains("record");

      assertThat(Duration.ofNanos(System.nanoTime() - startNanos))
          .isGreaterThan(Duration.ofMillis(200));
    }
  }

  @Test
  void aConnectionHasOneViewWhoseResponsesAreBounded() {
    String topic = broker.topic(1);
    var producer = broker.producer(Map.of());
    IntStream.range(0, 4000)
        .mapToObj(n -> producer.send(new ProducerRecord<>(topic, "k" + n, "x".repeat(1000))))
        .toList()
        .forEach(TestBroker::get);
    Wire wire = broker.wire();
    String open = "{'topic':'" + topic + "'}";
    assertThat(wire.call(ApiType.OPEN_VIEW, open).getJsonObject("ends").getLong("0"))
        .isEqualTo(4000);
    assertThat(wire.call(ApiType.OPEN_VIEW, open).getString("message"))
        .contains("has a view already");

    int records = 0;
    while (records < 4000) {
      JsonObject response = wire.call(ApiType.FETCH_VIEW, "{'waitMs':10000}");
      assertThat(response.encode().length()).isLessThan(2 << 20);
      for (Object message : response.getJsonArray("messages")) {
        records += ((JsonObject) message).getJsonArray("records", new JsonArray()).size();
      }
    }

    assertThat(records).isEqualTo(4000);
    assertThat(wire.call(ApiType.FETCH_VIEW, "{'waitMs':1}").getJsonArray("messages")).isEmpty();
  }
}
