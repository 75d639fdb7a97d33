package dev.millrace.web;

import static dev.millrace.testing.RegistryApi.avroRecord;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.testing.RegistryApi;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A repeat of an idempotency key, after the schemas or the topic's rules have changed. */
class SchemaRepeatsTest extends WebTestBase {
  private static final String N = "{'name':'n','type':'int'}";
  private static final String NOTE = "{'name':'note','type':'string','default':''}";

  private RegistryApi registry;
  private String topic;

  @BeforeEach
  void registerSchemas() {
    registry = new RegistryApi(broker.httpPort());
    topic = broker.topic(8);
    registry.register(topic + "-key", avroRecord("Key", N));
    registry.register(topic + "-value", avroRecord("Order", N, NOTE));
  }

  @Test
  void aRepeatIsEncodedByTheVersionsThatWereLatestAtFirst() {
    JsonNode first = post("once", order(1)).json(200);
    registry.register(topic + "-key", avroRecord("Key", N, NOTE));
    assertThat(post("once", order(1)).json(200)).isEqualTo(first);

    registry.register(topic + "-value", avroRecord("Order", N));
    assertThat(post("new", order(1)).error(400, "bad_request")).contains("note");
    assertThat(post("once", order(1)).json(200)).isEqualTo(first);
    assertThat(post("once", order(2)).error(400, "bad_request")).contains("other records");
    assertThat(stored()).hasSize(1);
  }

  @Test
  void aRepeatIsNotRefusedByValidationThatBeganSince() {
    JsonNode first = post("once", "{'value':1}").json(200);
    http.call("PATCH", "/v1/topics/" + topic, "{'settings':{'schema.validation':'value'}}")
        .json(200);

    assertThat(post("once", "{'value':1}").json(200)).isEqualTo(first);
    post("once", "{'value':2}").error(400, "bad_request");
    assertThat(post("new", "{'value':1}").error(400, "bad_request")).contains("names no schema");
    assertThat(stored()).hasSize(1);
  }

  @Test
  void aRepeatWhoseSubjectIsGoneDoesNotSayThatNothingWasStored() {
    post("once", order(1)).json(200);
    assertThat(registry.delete("/subjects/" + topic + "-value").status()).isEqualTo(200);

    assertThat(post("once", order(1)).json(500).get("message").asText())
        .contains("An earlier attempt stored");
  }

  private String order(int n) {
    return "{'key':{'n':1},'keySchema':{'subject':'%s-key'},".formatted(topic)
        + "'value':{'n':%d,'note':'hi'},'schema':{'subject':'%s-value'}}".formatted(n, topic);
  }

  private TestHttpClient.Response post(String key, String record) {
    String body = "{'records':[" + record + "]}";
    return http.call("POST", "/v1/topics/" + topic + "/records", body, "Idempotency-Key", key);
  }

  private JsonNode stored() {
    return http.get("/v1/topics/" + topic + "/records").json(200).get("records");
  }
}
