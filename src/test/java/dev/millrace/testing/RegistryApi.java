package dev.millrace.testing;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;

/**
 * Calls a broker's schema registry. In schemas and bodies, single quotes stand for double ones.
 *
 * @param authorization the header's value, or null
 */
public record RegistryApi(int port, String authorization) {
  public static final String CONTENT_TYPE = "application/vnd.schemaregistry.v1+json";

  private static final HttpClient CLIENT =
      HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();

  public record Reply(int status, String text) {
    public JsonNode json() {
      assertThat(status).as(text).isEqualTo(200);
      return PipeApi.parse(text);
    }

    /** Returns the message. */
    public String refusal(int code) {
      assertThat(status).as(text).isEqualTo(code < 1000 ? code : code / 100);
      assertThat(PipeApi.parse(text).get("error_code").asInt()).as(text).isEqualTo(code);
      return PipeApi.parse(text).get("message").asText();
    }
  }

  public RegistryApi(int port) {
    this(port, null);
  }

  /** The body that sends an Avro schema. */
  public static ObjectNode avro(String schema) {
    return JsonNodeFactory.instance.objectNode().put("schema", schema.replace('\'', '"'));
  }

  /** The same for a record with these fields. */
  public static ObjectNode avroRecord(String name, String... fields) {
    return avro(
        "{'type':'record','name':'%s','fields':[%s]}".formatted(name, String.join(",", fields)));
  }

  /** Returns the id. */
  public int register(String subject, JsonNode body) {
    return post("/subjects/" + subject + "/versions", body).json().get("id").asInt();
  }

  public Reply get(String path) {
    return call("GET", path, null);
  }

  public Reply delete(String path) {
    return call("DELETE", path, null);
  }

  public Reply post(String path, JsonNode body) {
    return call("POST", path, body.toString());
  }

  public Reply put(String path, String body) {
    return call("PUT", path, body.replace('\'', '"'));
  }

  public Reply call(String method, String path, String body) {
    var request =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
            .header("Content-Type", CONTENT_TYPE)
            .method(
                method,
                body == null
                    ? HttpRequest.BodyPublishers.noBody()
                    : HttpRequest.BodyPublishers.ofString(body));
    if (authorization != null) {
      request.header("Authorization", authorization);
    }
    HttpResponse<String> response =
        TestBroker.get(CLIENT.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString()));
    assertThat(response.headers().firstValue("Content-Type")).hasValue(CONTENT_TYPE);
    return new Reply(response.statusCode(), response.body());
  }
}
