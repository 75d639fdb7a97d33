package dev.millrace.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.TestBroker;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class LookupTest extends WebTestBase {
  private String topic;

  @BeforeEach
  void createTopic() {
    topic = broker.topic(2);
  }

  @Test
  void aMissingADeletedAndAHiddenKeyLookAlike() {
    http.produce(
        topic,
        "{'key':'gone','value':1},{'key':'gone'},{'key':'a','value':7},{'key':'a','value':2}");

    assertThat(valueOf("a")).isEqualTo(2);
    assertThat(
            Stream.of("/missing", "/gone", "/a?filter=value%3D%3D7")
                .map(key -> get(key).error(404, "unknown_key"))
                .distinct())
        .hasSize(1);
    http.get("/v1/topics/none/keys/a").error(404, "unknown_topic");
  }

  @Test
  void anyBytesCanBeNamed() {
    http.produce(
        topic,
        "{'key':'a/b c+%é','value':1},{'key':'..','value':2},{'key':'','value':3},{'keyBase64':'/wA=','value':4}"
            .replace("%", "\\u0025"));

    assertThat(
            Stream.of("/a%2Fb%20c+%25%C3%A9", "?key=..", "?key=", "/%FF%00", "?keyBase64=%2FwA%3D")
                .map(key -> get(key).json(200).get("value").asInt()))
        .containsExactly(1, 2, 3, 4, 4);
    assertThat(get("").error(400, "bad_request")).contains("exactly one");
    assertThat(get("?keyBase64=*").error(400, "bad_request")).contains("base64");
  }

  @Test
  void aSocketLooksUpToo() {
    http.produce(topic, "{'key':'a','value':1}");
    TestWebSocketClient client = client();

    assertThat(
            client
                .send("get", "'topic':'%s','key':'a','raw':true", topic)
                .expect("got")
                .at("/record/text")
                .asText())
        .isEqualTo("1");
    assertThat(
            client
                .send("get", "'topic':'%s','key':'b'", topic)
                .expect("got")
                .get("record")
                .isNull())
        .isTrue();
    client.send("get", "'topic':'none','key':'a'").expectError("unknown_topic");
  }

  @Test
  void aTopicThatIsMadeAnewHasNoneOfTheOldKeys() {
    http.produce(topic, "{'key':'a','value':1}");
    assertThat(valueOf("a")).isEqualTo(1);
    http.recreate(topic);
    get("/a").error(404, "unknown_key");
  }

  @Test
  void itSeesWhatIsCommittedBehindAnOpenTransactionAndNothingElse() {
    KafkaProducer<String, String> open = transactor("open");
    KafkaProducer<String, String> other = transactor("other");
    http.produce(topic, "{'key':'a','partition':0,'value':1},{'key':'b','partition':0,'value':1}");
    open.beginTransaction();
    send(open, "a", 2);
    send(open, "b", 2);
    assertThat(valueOf("a")).isEqualTo(1);

    http.produce(topic, "{'key':'a','partition':0,'value':3}");
    assertThat(valueOf("a")).isEqualTo(3);
    other.beginTransaction();
    send(other, "a", 4);
    assertThat(valueOf("a")).isEqualTo(3);
    other.commitTransaction();
    assertThat(valueOf("a")).isEqualTo(4);
    other.beginTransaction();
    send(other, "a", 5);
    other.abortTransaction();
    assertThat(valueOf("a")).isEqualTo(4);
    http.produce(topic, "{'key':'a','partition':0}");
    get("/a").error(404, "unknown_key");
    assertThat(valueOf("b")).isEqualTo(1);

    open.commitTransaction();
    get("/a").error(404, "unknown_key");
    assertThat(valueOf("b")).isEqualTo(2);
  }

  @Test
  void aLargeOpenTransactionHoldsUpNoLookup() {
    KafkaProducer<String, String> open = transactor("large");
    open.beginTransaction();
    for (int i = 0; i < 20; i++) {
      TestBroker.get(open.send(new ProducerRecord<>(topic, 0, "a", "x".repeat(1_000_000))));
    }
    http.produce(topic, "{'key':'a','partition':0,'value':1}");

    assertThat(valueOf("a")).isEqualTo(1);
    open.abortTransaction();
  }

  private KafkaProducer<String, String> transactor(String id) {
    var producer =
        broker.producer(Map.of("transactional.id", id, "linger.ms", 0, "retry.backoff.ms", 5));
    producer.initTransactions();
    return producer;
  }

  private void send(KafkaProducer<String, String> producer, String key, int value) {
    TestBroker.get(producer.send(new ProducerRecord<>(topic, 0, key, "" + value)));
  }

  private int valueOf(String key) {
    return get("/" + key).json(200).get("value").asInt();
  }

  private TestHttpClient.Response get(String rest) {
    return http.get("/v1/topics/" + topic + "/keys" + rest);
  }
}
