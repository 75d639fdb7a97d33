package dev.millrace.web;

import static dev.millrace.testing.RegistryApi.avro;
import static dev.millrace.testing.RegistryApi.avroRecord;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.record.SchemaFraming;
import dev.millrace.testing.RegistryApi;
import dev.millrace.testing.TestBroker;
import java.net.URLEncoder;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Records that have a schema, as web clients read and write them. */
class SchemaRecordsTest extends WebTestBase {
  private static final String[] FIELDS = {
    "{'name':'n','type':'int'}", "{'name':'note','type':['null','string']}"
  };

  private RegistryApi registry;
  private String topic;
  private int id;

  @BeforeEach
  void registerSchema() {
    registry = new RegistryApi(broker.httpPort());
    topic = broker.topic(1);
    id = registry.register(topic + "-value", avroRecord("Order", FIELDS));
  }

  @Test
  void jsonGoesInAsAvroAndComesOutAsJson() {
    TestWebSocketClient live = client().subscribe(topic, "'filter':'value.n == 7'");
    http.produce(
        topic,
        order("a", 1)
            + ",{'value':{'n':7,'note':'hi'},'schema':{'subject':'"
            + topic
            + "-value'}}");

    JsonNode record = live.take(1).get(0);
    assertThat(record.get("value")).isEqualTo(TestJson.of("{'n':7,'note':'hi'}"));
    assertThat(record.get("schema")).isEqualTo(TestJson.of("{'id':%d,'type':'AVRO'}", id));
    assertThat(page("filter=" + encoded("value.note == 'hi'"))).containsExactly(record);
    http.produce(topic, record.toString());
    assertThat(page("raw=true").subList(1, 3))
        .map(it -> it.get("base64").asText())
        .containsOnly(base64(id, "0e02046869"));
  }

  @Test
  void whatDoesNotFitIsRefusedByItsPathAndNothingIsStored() {
    assertThat(
            post(order("a", 1) + ",{'value':{'n':'x'},'schema':{'id':" + id + "}}")
                .error(400, "bad_request"))
        .contains("records[1].value.n must be a number");
    assertThat(post("{'value':1,'schema':{'subject':'none'}}").error(400, "bad_request"))
        .contains("'none' not found");
    assertThat(post("{'value':1,'schema':{'id':99999}}").error(400, "bad_request"))
        .contains("No schema has the id");
    assertThat(post("{'text':'a','schema':{'id':1}}").error(400, "bad_request"))
        .contains("encodes only");
    assertThat(page("")).isEmpty();
  }

  @Test
  void aRecordThatDoesNotDecodeSaysWhyAndStopsNoReader() {
    http.produce(
        topic,
        "{'base64':'%s'},{'base64':'%s'},%s"
            .formatted(base64(99999, "61"), base64(id, "0e04"), order("a", 1)));

    List<JsonNode> records = client().subscribe(topic, "'from':'earliest'").take(3);

    assertThat(records.get(0).get("base64").asText()).isEqualTo(base64(99999, "61"));
    assertThat(records)
        .map(it -> it.path("schemaError").asText())
        .containsExactly(
            "No schema has the id 99999",
            "It does not fit schema " + id + ": a union has no choice number 2",
            "");
  }

  @Test
  void aViewFollowsDecodedKeysAndValuesThroughARestart() {
    int keyId = registry.register(topic + "-key", avro("'string'"));
    String keyed =
        "{'key':'%s','keySchema':{'id':" + keyId + "},'value':{'n':%d},'schema':{'id':" + id + "}}";
    http.produce(
        topic,
        String.join(
            ",", keyed.formatted("o1", 1), keyed.formatted("o2", 2), keyed.formatted("p1", 1)));

    TestWebSocketClient view =
        client()
            .subscribe(
                topic, "'from':'snapshot','filter':'key.startsWith(\\'o\\') && value.n == 1'");
    assertThat(view.take(1).get(0).get("key").asText()).isEqualTo("o1");
    http.produce(topic, keyed.formatted("o1", 3));
    JsonNode retraction = view.take(1).get(0);
    assertThat(retraction.get("retracted").asBoolean()).isTrue();
    assertThat(retraction.get("key").asText()).isEqualTo("o1");

    broker.restart();
    http = new TestHttpClient(broker.httpPort());
    assertThat(http.get("/v1/topics/" + topic + "/keys/o1").json(200).at("/value/n").asInt())
        .isEqualTo(3);
    http.get("/v1/topics/" + topic + "/keys/o").error(404, "unknown_key");
    assertThat(snapshotKeys("key == 'o2'")).containsExactly("o2");
    assertThat(snapshotKeys("value.n == 1")).containsExactly("p1");
    http.produce(topic, "{'key':'o2','keySchema':{'id':" + keyId + "}}");
    http.get("/v1/topics/" + topic + "/keys/o2").error(404, "unknown_key");
  }

  @Test
  void aKeyThatIsARecordIsLookedUpByItsJson() {
    int keyId =
        registry.register(
            topic + "-key",
            avroRecord("Key", "{'name':'shop','type':'string'}", "{'name':'id','type':'int'}"));
    http.produce(topic, "{'key':{'shop':'n','id':4},'keySchema':{'id':" + keyId + "},'value':1}");

    for (String key : List.of("{\"shop\":\"n\",\"id\":4}", "{\"id\": 4, \"shop\": \"n\"}")) {
      assertThat(http.get("/v1/topics/" + topic + "/keys?key=" + encoded(key)).json(200).get("key"))
          .isEqualTo(TestJson.parse(key));
    }
    assertThat(page("filter=" + encoded("key.id == 4"))).hasSize(1);
  }

  @Test
  void recordsThatCameBeforeTheirSchemaAreDecodedOnceItIsImported() {
    int importedId = id + 1000;
    http.produce(topic, "{'key':'a','base64':'%s'}".formatted(base64(importedId, "0e00")));
    assertThat(snapshotKeys("value.n == 7")).isEmpty();
    assertThat(page("").get(0).has("schemaError")).isTrue();

    registry.put("/mode/" + topic, "{'mode':'IMPORT'}").json();
    ObjectNode imported = avroRecord("Imported", FIELDS).put("id", importedId);
    registry.register(topic, imported);

    assertThat(page("").get(0).at("/value/n").asInt()).isEqualTo(7);
    await()
        .ignoreExceptions()
        .untilAsserted(() -> assertThat(snapshotKeys("value.n == 7")).containsExactly("a"));
  }

  @Test
  void validationKeepsOutWhatFitsNoSchemaOfTheSubject() {
    int foreign = registry.register("foreign", avro("'int'"));
    http.call("PATCH", "/v1/topics/" + topic, "{'settings':{'schema.validation':'value'}}")
        .json(200);

    assertThat(post(order("a", 1) + ",{'value':{'n':1}}").error(400, "bad_request"))
        .contains("Record 1 has a value that names no schema");
    assertThat(post("{'value':1,'schema':{'id':" + foreign + "}}").error(400, "bad_request"))
        .contains("no usable version of subject");
    http.produce(topic, order("a", 1) + ",{'key':'a'}");
    Map<String, Object> settings =
        Map.of("bootstrap.servers", broker.bootstrap(), "compression.type", "lz4");
    try (var producer =
        new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer())) {
      Future<?> cutShort = producer.send(new ProducerRecord<>(topic, framed(id, "0e")));
      assertThatThrownBy(cutShort::get)
          .cause()
          .isInstanceOf(InvalidRecordException.class)
          .hasMessageContaining("ends too early");
      TestBroker.get(producer.send(new ProducerRecord<>(topic, framed(id, "0e00"))));
    }
    assertThat(page("")).map(it -> it.at("/value/n").asText()).containsExactly("1", "", "7");
  }

  private String order(String key, int n) {
    return "{'key':'%s','value':{'n':%d},'schema':{'id':%d}}".formatted(key, n, id);
  }

  private TestHttpClient.Response post(String records) {
    return http.call("POST", "/v1/topics/" + topic + "/records", "{'records':[" + records + "]}");
  }

  private List<JsonNode> page(String query) {
    return http.get("/v1/topics/" + topic + "/records?" + query)
        .json(200)
        .get("records")
        .valueStream()
        .toList();
  }

  private List<String> snapshotKeys(String filter) {
    return page("from=snapshot&filter=" + encoded(filter)).stream()
        .map(it -> it.get("key").asText())
        .toList();
  }

  private static String encoded(String text) {
    return URLEncoder.encode(text, UTF_8);
  }

  private static byte[] framed(int schemaId, String hex) {
    return SchemaFraming.frame(schemaId, HexFormat.of().parseHex(hex));
  }

  private static String base64(int schemaId, String hex) {
    return Base64.getEncoder().encodeToString(framed(schemaId, hex));
  }
}
