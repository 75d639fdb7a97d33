package dev.millrace.web;

import static dev.millrace.web.TestJson.numbered;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.client.internal.TopicAdmin;
import dev.millrace.testing.TestBroker;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;

class ProduceTest extends WebTestBase {
  @Test
  void keysGoWhereKafkasClientPutsThem() {
    String topic = broker.topic(5);
    JsonNode results =
        produce(client(), topic, numbered(0, 20) + ",{'key':'0','partition':4,'offset':77}", "");
    var producer = broker.producer(Map.of("linger.ms", 0));
    for (int n = 0; n < 20; n++) {
      int kafkaPartition =
          TestBroker.get(producer.send(new ProducerRecord<>(topic, String.valueOf(n), "")))
              .partition();
      assertThat(results.get(n).get("partition").asInt()).isEqualTo(kafkaPartition);
    }
    assertThat(results.get(20).get("partition").asInt()).isEqualTo(4);
  }

  @Test
  void requestsSentWithoutWaitingAreStoredInOrder() {
    TestWebSocketClient client = client();
    String padding = " ".repeat(40_000);
    for (int n = 0; n < 600; n++) {
      String key = n % 3 == 0 ? ",'idempotencyKey':'" + n + "'" : "";
      client.sendText(
          TestJson.text(
              "{'op':'produce','id':'%d','topic':'made-by-writing','records':[{'value':%d}]%s%s}",
              n, n, key, n % 50 == 0 ? padding : ""));
    }
    for (int n = 0; n < 600; n++) {
      JsonNode produced = client.expect("produced");
      assertThat(produced.at("/results/0/offset").asText()).isEqualTo(produced.get("id").asText());
    }
  }

  @Test
  void aRequestIsStoredOnlyAfterTheOneThatItNames() {
    String topic = broker.topic(1);
    TestWebSocketClient client = client();
    String fields =
        "{'op':'produce','id':'%s','topic':'" + topic + "','records':[{'value':1%s}]%s}";
    client.sendText(TestJson.text(fields, "a", "", ""));
    client.sendText(TestJson.text(fields, "b", ",'partition':9", ",'after':'a'"));
    client.sendText(TestJson.text(fields, "c", "", ",'after':'b'"));
    client.sendText(TestJson.text(fields, "d", "", ",'after':'c'"));
    client.sendText(TestJson.text(fields, "e", "", ",'validateOnly':true"));
    client.sendText(TestJson.text(fields, "f", "", ""));
    client.sendText(TestJson.text(fields, "g", "", ",'after':'f'"));

    client.expect("produced");
    client.expectError("bad_request");
    client.expectError("unavailable");
    client.expectError("unavailable");
    client.expect("validated");
    assertThat(client.expect("produced").at("/results/0/offset").asInt()).isEqualTo(1);
    assertThat(client.expect("produced").at("/results/0/offset").asInt()).isEqualTo(2);
  }

  @Test
  void aRepeatThatTheTopicNowRefusesIsNotCalledUnstored() {
    String topic = broker.topic(1);
    TestWebSocketClient client = client();
    String request = "'topic':'%s','idempotencyKey':'k','records':[{'text':'%s'}]";
    client.send("produce", request, topic, "x".repeat(2000)).expect("produced");
    new TopicAdmin(broker.admin()).change(topic, Map.of("max.message.bytes", "1000"), List.of());

    JsonNode error =
        client.send("produce", request, topic, "x".repeat(2000)).expectError("internal");
    assertThat(error.get("message").asText()).contains("An earlier attempt stored");
  }

  @Test
  void oneWrongRecordStoresNone() {
    String topic = broker.topic(2, "max.message.bytes", "1000");
    TestWebSocketClient client = client();
    String good = "'topic':'" + topic + "','records':[" + numbered(0, 9) + ",%s]";
    assertThat(
            client
                .send("produce", good, "{'valeu':1}")
                .expectError("bad_request")
                .get("message")
                .asText())
        .contains("records[9]", "valeu");
    assertThat(
            client
                .send("produce", good, "{'key':'0','timestamp':99999999999999}")
                .expectError("bad_request")
                .toString())
        .contains("Record 9 has a timestamp");
    client.send("produce", good, "{'partition':2}").expectError("bad_request");
    client.send("produce", good, "{'text':'" + "x".repeat(1000) + "'}").expectError("too_large");
    assertThat(http.get("/v1/topics/" + topic + "/records").json(200).get("records")).isEmpty();
  }

  @Test
  void aRecordOfTheLargestDefaultSizeFitsBothWays() {
    byte[] payload = new byte[1_048_500];
    new Random(1).nextBytes(payload);
    String base64 = Base64.getEncoder().encodeToString(payload);
    String topic = broker.topic(1);
    TestWebSocketClient reader = client().subscribe(topic, "");
    produce(client(), topic, "{'base64':'" + base64 + "'}", "");
    assertThat(reader.take(1).get(0).get("base64").asText()).isEqualTo(base64);
  }

  @Test
  void anIdempotencyKeyHoldsAcrossSocketsAddedPartitionsAndARestart() {
    String topic = broker.topic(2);
    String records = numbered(0, 10) + ",{'value':10}";
    JsonNode first = produce(client(), topic, records, ",'idempotencyKey':'once'");
    assertThat(http.produce(topic, records, "Idempotency-Key", "once")).isEqualTo(first);
    http.grow(topic, 7);
    assertThat(produce(client(), topic, records, ",'idempotencyKey':'once'")).isEqualTo(first);

    TestWebSocketClient open = client().subscribe(topic, "");
    broker.restart();
    assertThat(TestBroker.get(open.closeStatus)).isEqualTo(1001);
    assertThat(produce(client(), topic, records, ",'idempotencyKey':'once'")).isEqualTo(first);
    client()
        .send("produce", "'topic':'%s','records':[{}],'idempotencyKey':'once'", topic)
        .expectError("bad_request");
    assertThat(http.get("/v1/topics/" + topic + "/records").json(200).get("records")).hasSize(11);
  }

  @Test
  void internalTopicsCanBeReadButNotWritten() {
    client()
        .subscribe("__millrace_groups", "")
        .send("produce", "'topic':'__millrace_groups','records':[{}]")
        .expectError("bad_request");
  }

  private static JsonNode produce(
      TestWebSocketClient client, String topic, String records, String more) {
    return client
        .send("produce", "'topic':'%s','records':[%s]%s", topic, records, more)
        .expect("produced")
        .get("results");
  }
}
