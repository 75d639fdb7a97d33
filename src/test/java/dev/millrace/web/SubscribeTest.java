package dev.millrace.web;

import static dev.millrace.web.TestJson.numbered;
import static dev.millrace.web.TestJson.range;
import static dev.millrace.web.TestJson.values;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.testing.TestBroker;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;

class SubscribeTest extends WebTestBase {
  @Override
  TestBroker configure(TestBroker unstarted) {
    return unstarted.withEncodedBus();
  }

  @Test
  void startsAtTheLatestAndSaysWhere() {
    String topic = topicOf(1, 5);
    TestWebSocketClient client = client();
    JsonNode subscribed = client.send("subscribe", "'topic':'%s'", topic).expect("subscribed");
    assertThat(subscribed.get("offsets"))
        .isEqualTo(TestJson.of("{'0':5}"))
        .isEqualTo(subscribed.get("ends"));
    assertThat(subscribed.get("topicId"))
        .isEqualTo(http.get("/v1/topics/" + topic).json(200).get("topicId"));
    http.produce(topic, "{'timestamp':9,'key':'k','value':[1]}");
    assertThat(client.expect("records"))
        .isEqualTo(
            TestJson.of(
                "{'op':'records','id':'s','partition':0,'next':6,'records':[{'partition':0,'offset':5,'timestamp':9,'key':'k','value':[1]}]}"));
  }

  @Test
  void startsWhereItIsTold() {
    String topic = broker.topic(2);
    for (int n = 0; n < 6; n++) {
      http.produce(
          topic, TestJson.text("{'partition':%d,'timestamp':%d,'value':%d}", n % 2, 100 + n, n));
    }
    assertThat(values(client().subscribe(topic, "'from':{'time':103}").take(3)))
        .containsExactlyInAnyOrder(3, 4, 5);
    assertThat(values(client().subscribe(topic, "'from':{'last':1}").take(2)))
        .containsExactlyInAnyOrder(4, 5);
    assertThat(values(client().subscribe(topic, "'from':{'last':99}").take(6)))
        .hasSameElementsAs(range(0, 6));
    assertThat(values(client().subscribe(topic, "'from':{'offsets':{'0':2}}").take(4)))
        .containsExactlyInAnyOrder(1, 3, 4, 5);
    assertThat(
            client()
                .send("subscribe", "'topic':'%s','from':{'time':999}", topic)
                .expect("subscribed")
                .get("offsets"))
        .isEqualTo(TestJson.of("{'0':3,'1':3}"));
    client()
        .send("subscribe", "'topic':'%s','from':{'offsets':{'0':4}}", topic)
        .expectError("offset_out_of_range");
    client()
        .send("subscribe", "'topic':'%s','from':{'offsets':{'2':0}}", topic)
        .expectError("bad_request");
  }

  @Test
  void creditCountsAcrossPartitionsAndNextResumesExactly() {
    String topic = topicOf(3, 100);
    TestWebSocketClient client = client().subscribe(topic, "'from':'earliest','credit':0");
    client.expectNothing();
    List<JsonNode> records = client.send("credit", "'records':1").take(1);
    records.addAll(client.send("credit", "'records':59").take(59));
    client.send("unsubscribe", "").expect("unsubscribed");
    String offsets = client.next.toString().replaceAll("(\\d+)=", "'$1':");
    records.addAll(client().subscribe(topic, "'from':{'offsets':" + offsets + "}").take(40));
    assertThat(values(records)).containsExactlyInAnyOrderElementsOf(range(0, 100));
  }

  @Test
  void aFilteredReaderLearnsThatItReachedTheEndWithoutCredit() {
    String topic = topicOf(1, 5000);
    TestWebSocketClient client =
        client().subscribe(topic, "'from':'earliest','filter':'value == 7','credit':1");
    assertThat(values(client.take(1))).containsExactly(7);
    client.expectNothingUpTo(5000);
    http.produce(topic, numbered(10, 20));
    client.expectNothingUpTo(5010);
    http.produce(topic, numbered(6, 9));
    client.expectNothingUpTo(5011);
    assertThat(client.send("credit", "'records':1").take(1).get(0).get("offset").asInt())
        .isEqualTo(5011);
  }

  @Test
  void rawGivesText() {
    JsonNode record =
        client().subscribe(topicOf(1, 1), "'from':'earliest','raw':true").take(1).get(0);
    assertThat(record.get("text").textValue()).isEqualTo("0");
    assertThat(record.has("value")).isFalse();
  }

  @Test
  void oneSocketHoldsManySubscriptions() {
    String topic = broker.topic(1);
    TestWebSocketClient client = client().subscribe(topic, "");
    client
        .sendText(TestJson.text("{'op':'subscribe','id':'é\\n','topic':'%s'}", topic))
        .expect("subscribed");
    assertThat(
            client
                .send("subscribe", "'topic':'%s'", topic)
                .expectError("bad_request")
                .get("ended")
                .asBoolean())
        .isFalse();
    http.produce(topic, numbered(0, 1));
    assertThat(List.of(client.receive().get("id").asText(), client.receive().get("id").asText()))
        .containsExactlyInAnyOrder("s", "é\n");
    client.send("unsubscribe", "").expect("unsubscribed");
    http.produce(topic, numbered(1, 2));
    assertThat(client.receive().get("id").asText()).isEqualTo("é\n");
    client.expectNothing();
  }

  @Test
  void addedPartitionsJoin() {
    String topic = topicOf(1, 3);
    TestWebSocketClient client = client().subscribe(topic, "");
    http.grow(topic, 3);
    http.produce(topic, "{'partition':2,'value':1},{'partition':1,'value':2}");
    assertThat(values(client.take(2))).containsExactlyInAnyOrder(1, 2);
  }

  @Test
  void removedRecordsAreAGapEvenIfTheyWereCached() {
    String topic = topicOf(1, 10);
    TestWebSocketClient client = client().subscribe(topic, "'from':'earliest','credit':2");
    client.take(2);
    deleteBefore(topic, 7);
    assertThat(client.send("credit", "'records':9").expect("gap"))
        .isEqualTo(TestJson.of("{'op':'gap','id':'s','partition':0,'from':2,'to':7}"));
    assertThat(values(client.take(3))).containsExactly(7, 8, 9);
    assertThat(
            client()
                .subscribe(topic, "'from':{'offsets':{'0':4}}")
                .expect("gap")
                .get("from")
                .asInt())
        .isEqualTo(4);
    assertThat(values(client().subscribe(topic, "'from':'earliest'").take(3)))
        .containsExactly(7, 8, 9);
  }

  @Test
  void aRecreatedTopicDoesNotPassForTheOldOne() {
    String topic = topicOf(1, 3);
    TestWebSocketClient live = client();
    String id =
        live.send("subscribe", "'topic':'%s'", topic).expect("subscribed").get("topicId").asText();
    TestWebSocketClient waiting = client().subscribe(topic, "'from':'earliest','credit':0");
    http.recreate(topic);
    http.produce(topic, numbered(10, 15));
    assertThat(live.expectError("unknown_topic").get("ended").asBoolean()).isTrue();
    assertThat(waiting.expectError("unknown_topic").get("ended").asBoolean()).isTrue();
    live.send("subscribe", "'topic':'%s','from':{'offsets':{'0':3},'topicId':'%s'}", topic, id)
        .expectError("unknown_topic");
    assertThat(values(live.subscribe(topic, "'from':'earliest'").take(5))).isEqualTo(range(10, 15));
  }

  @Test
  void subscribingCreatesNoTopic() {
    assertThat(
            client()
                .send("subscribe", "'topic':'never'")
                .expectError("unknown_topic")
                .get("ended")
                .asBoolean())
        .isTrue();
    http.get("/v1/topics/never").error(404, "unknown_topic");
  }

  @Test
  void readersThatSwitchBetweenCatchUpAndLiveMissAndRepeatNothing() {
    int total = 6000;
    String topic = broker.topic(3);
    var producer = broker.producer(Map.of("compression.type", "lz4", "linger.ms", 0));
    var writing =
        CompletableFuture.runAsync(
            () -> {
              for (int n = 0; n < total; n++) {
                var sent =
                    producer.send(new ProducerRecord<>(topic, n % 3, null, String.valueOf(n)));
                if (n % 20 == 0) {
                  TestBroker.get(sent);
                }
              }
            });
    List<CompletableFuture<Void>> readers = new ArrayList<>();
    for (int seed = 0; seed < 6; seed++) {
      int step = 1 + seed % 2;
      TestWebSocketClient client =
          client()
              .subscribe(
                  topic,
                  "'from':'earliest','credit':0" + (step == 2 ? ",'filter':'value % 2 == 0'" : ""));
      var random = new Random(seed);
      readers.add(
          CompletableFuture.runAsync(
              () -> readInBursts(client, total / step, step, random),
              job -> new Thread(job).start()));
    }
    TestBroker.get(writing);
    readers.forEach(TestBroker::get);
  }

  private static void readInBursts(TestWebSocketClient client, int count, int step, Random random) {
    Map<Integer, Integer> last = new HashMap<>();
    for (int left = count; left > 0; ) {
      int burst = Math.min(left, 1 + random.nextInt(150));
      left -= burst;
      for (int value : values(client.send("credit", "'records':%d", burst).take(burst))) {
        Integer before = last.put(value % 3, value);
        assertThat(value).isEqualTo(before == null ? value % (3 * step) : before + 3 * step);
      }
    }
  }
}
