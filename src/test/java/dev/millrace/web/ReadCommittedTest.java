package dev.millrace.web;

import static dev.millrace.web.TestJson.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.testing.TestBroker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Web readers among markers, aborted and open transactions, and the gaps of compaction. */
@Timeout(60)
class ReadCommittedTest extends WebTestBase {
  private KafkaProducer<String, String> producer;
  private String topic;

  @Override
  TestBroker configure(TestBroker unstarted) {
    return unstarted.withEncodedBus();
  }

  @BeforeEach
  void prepare() {
    topic = broker.topic(1);
    if (producer == null) {
      producer =
          broker.producer(Map.of("transactional.id", "t", "linger.ms", 0, "retry.backoff.ms", 10));
      producer.initTransactions();
    }
  }

  @Test
  void aLiveReaderWaitsForTheOutcomeAndIsNotifiedOfItsProgress() {
    TestWebSocketClient client = client().subscribe(topic, "");
    begin(-1, -2);
    http.produce(topic, "{'value':1}");
    client.expectNothing();
    producer.abortTransaction();
    assertThat(values(client.take(1))).containsExactly(1);
    client.expectNothingUpTo(4);

    begin(2, 3);
    producer.commitTransaction();
    assertThat(values(client.take(2))).containsExactly(2, 3);
    client.expectNothingUpTo(7);
  }

  @Test
  void everyWayToStartShowsOnlyWhatIsCommitted() {
    begin(1, 2, 3);
    producer.commitTransaction();
    begin(-3, -2);
    producer.abortTransaction();
    begin(4);
    producer.commitTransaction();
    begin(-1);
    http.produce(topic, "{'value':5}");

    assertThat(page("from=earliest")).containsExactly(1, 2, 3, 4);
    assertThat(page("from=snapshot")).containsExactly(1, 2, 3, 4);
    assertThat(page("last=1")).containsExactly(4);
    assertThat(page("last=3")).containsExactly(2, 3, 4);
    assertThat(page("last=8")).containsExactly(1, 2, 3, 4);
    assertThat(page("last=0")).isEmpty();
    assertThat(page("time=3")).containsExactly(3, 4);
    assertThat(page("time=5")).as("markers have later times").isEmpty();
    JsonNode whole = http.get("/v1/topics/" + topic + "/records").json(200);
    assertThat(whole.get("offsets")).isEqualTo(whole.get("ends")).isEqualTo(TestJson.of("{'0':9}"));
    assertThat(http.get("/v1/topics/" + topic).json(200).findValue("end").asLong()).isEqualTo(9);

    TestEventSource events = new TestEventSource(this, topic, "last=1", "");
    assertThat(events.next(null).get("value").asInt()).isEqualTo(4);
    producer.abortTransaction();
    assertThat(events.next(null).get("value").asInt()).isEqualTo(5);
  }

  @Test
  void aReaderThatStartsBehindAnOpenTransactionTakesNothingFromOthers() {
    begin(1);
    http.produce(topic, "{'value':2},{'value':3}");
    TestWebSocketClient ahead = client().subscribe(topic, "'from':{'offsets':{'0':2}}");
    ahead.expectNothing();
    TestWebSocketClient other = client().subscribe(topic, "");
    producer.commitTransaction();

    assertThat(values(ahead.take(1))).containsExactly(3);
    assertThat(values(other.take(3))).containsExactly(1, 2, 3);
  }

  @Test
  void aGroupThatHasReadAllItMayHasNoLag() {
    begin(1);
    producer.commitTransaction();
    TestWebSocketClient member = client().subscribe(topic, "'group':'g'");
    member.expect("assigned");
    member.take(1);
    member.expectNothingUpTo(2);
    member.send("commit", "'offsets':{'0':2}").expect("committed");
    begin(2);

    assertThat(http.get("/v1/groups/g").json(200).findValues("lag"))
        .isNotEmpty()
        .allMatch(lag -> lag.asLong() == 0);
    producer.abortTransaction();
  }

  @Test
  void readersCrossTheGapsOfCompactionAndGetNoDeletedKeyFromACache() {
    topic = broker.topic(1, "cleanup.policy", "compact", "delete.retention.ms", "0");
    http.produce(topic, TestJson.numbered(0, 300));
    assertThat(page("from=snapshot&limit=1000")).hasSize(300);
    for (int key = 1; key < 300; key += 100) {
      begin(-key);
      producer.abortTransaction();
    }
    http.produce(topic, TestJson.numbered(1, 299).replaceAll(",\"value\":\\d+", ""));
    http.call("PATCH", "/v1/topics/" + topic, "{'settings':{'max.compaction.lag.ms':'1'}}")
        .json(200);

    await()
        .atMost(Duration.ofSeconds(30))
        .untilAsserted(() -> assertThat(page("from=earliest")).containsExactly(0, 299));
    assertThat(page("from=snapshot")).containsExactly(0, 299);
    assertThat(page("last=1")).containsExactly(299);
    TestWebSocketClient inAGap = client().subscribe(topic, "'from':{'offsets':{'0':100}}");
    assertThat(values(inAGap.take(1))).containsExactly(299);
    inAGap.expectNothingUpTo(604);
    http.produce(topic, "{'key':'new','value':7}");
    assertThat(values(inAGap.take(1))).containsExactly(7);
  }

  /** A value's size is also its key and its time. */
  private void begin(int... values) {
    producer.beginTransaction();
    for (int value : values) {
      long size = Math.abs(value);
      TestBroker.get(producer.send(new ProducerRecord<>(topic, 0, size, "" + size, "" + value)));
    }
  }

  private List<Integer> page(String query) {
    List<Integer> values = new ArrayList<>();
    http.get("/v1/topics/" + topic + "/records?" + query)
        .json(200)
        .get("records")
        .forEach(record -> values.add(record.path("value").asInt(Integer.MIN_VALUE)));
    return values;
  }
}
