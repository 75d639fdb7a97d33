package dev.millrace.web;

import static dev.millrace.testing.RegistryApi.avro;
import static dev.millrace.testing.RegistryApi.avroRecord;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.record.SchemaFraming;
import dev.millrace.testing.PipeApi;
import dev.millrace.testing.Ports;
import dev.millrace.testing.RegistryApi;
import dev.millrace.testing.Secured;
import dev.millrace.testing.TestBroker;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A second broker is the registry that its users have already. */
class ExternalRegistryTest {
  @Test
  void recordsGoByItAndNoneIsSkippedWhileItIsDown(@TempDir Path folder) {
    int port = Ports.freeBlock(1);
    try (var other =
            new Secured(new TestBroker(folder.resolve("other")).with("http.port", port)).start();
        var broker =
            new TestBroker(folder.resolve("own"))
                .with("schemas.url", "http://127.0.0.1:" + port + "/")
                .with("schemas.user", "admin")
                .with("schemas.password", Secured.ADMIN_PASSWORD)
                .start()) {
      var registry = new RegistryApi(port, "Bearer " + Secured.token("admin"));
      var http = new TestHttpClient(broker.httpPort());
      var pipes = new PipeApi(broker.httpPort());
      String topic = broker.topic(1, "schema.validation", "value");
      registry.register("a%2Fb", avroRecord("Inner", "{'name':'n','type':'int'}"));
      ObjectNode outer = avroRecord("Outer", "{'name':'in','type':'Inner'}");
      outer
          .putArray("references")
          .addObject()
          .put("name", "Inner")
          .put("subject", "a/b")
          .put("version", 1);
      registry.register(topic + "-value", outer);
      String record = "{'value':{'in':{'n':1}},'schema':{'subject':'" + topic + "-value'}}";
      JsonNode stored = http.produce(topic, record, "Idempotency-Key", "once");
      registry.register(topic + "-value", avroRecord("Outer"));
      assertThat(http.produce(topic, record, "Idempotency-Key", "once")).isEqualTo(stored);
      int laterId = registry.register("later", avro("'int'"));
      http.call("POST", "/v1/topics/" + topic + "/records", "{'records':[" + framed(laterId) + "]}")
          .error(400, "bad_request");
      http.call("PATCH", "/v1/topics/" + topic, "{'settings':{'schema.validation':'none'}}")
          .json(200);
      assertThat(new RegistryApi(broker.httpPort()).get("/subjects").refusal(42205))
          .contains("schemas.url");

      other.broker().stop();
      try (var reader =
          new TestWebSocketClient(broker.httpPort()).subscribe(topic, "'from':'earliest'")) {
        assertThat(reader.take(1).get(0).at("/value/in/n").asInt()).isEqualTo(1);
        http.produce(topic, framed(laterId) + "," + framed(laterId + 1));
        String pipe =
            pipes.create(
                "'from':{'topic':'%s'},'filter':'offset == 1 && value == 7','to':{'topic':'sevens'}",
                topic);
        assertThat(pipes.awaitError(pipe, "retrying")).contains("schemas.url");
        other.broker().start();

        List<JsonNode> later = reader.take(2);
        assertThat(later.get(0).get("value").asInt()).isEqualTo(7);
        assertThat(later.get(1).get("schemaError").asText()).contains("No schema has the id");
        PipeApi.eventually(
            () ->
                assertThat(pipes.records("sevens"))
                    .map(it -> it.get("base64"))
                    .containsExactly(TestJson.of(framed(laterId)).get("base64")));
      }
    }
  }

  private static String framed(int id) {
    return "{'base64':'"
        + Base64.getEncoder().encodeToString(SchemaFraming.frame(id, new byte[] {14}))
        + "'}";
  }
}
