package dev.millrace.web;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.testing.PipeApi;
import dev.millrace.testing.RegistryApi;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class OpenApiTest extends WebTestBase {
  private JsonNode api;

  @Test
  void describesExactlyTheRoutesThatAreServed() {
    List<String> described = new ArrayList<>();
    for (var path : http.get("/openapi.json").json(200).get("paths").properties()) {
      path.getValue()
          .fieldNames()
          .forEachRemaining(
              method -> described.add(method.toUpperCase(Locale.ROOT) + " " + path.getKey()));
    }
    assertThat(described)
        .containsExactlyInAnyOrderElementsOf(
            Stream.concat(RouteTable.ALL.stream(), RouteTable.REGISTRY.stream())
                .map(route -> route.method() + " " + route.path().replaceAll(":(\\w+)", "{$1}"))
                .toList());
  }

  @Test
  void everyPlainGetAnswersAsDescribed() {
    api = http.get("/openapi.json").json(200);
    String topic = topicOf(1, 3);
    client().subscribe(topic, "'group':'a/b c'").expect("assigned");
    String pipe =
        new PipeApi(broker.httpPort()).create("'from':{'topic':'%s'},'to':{'topic':'copy'}", topic);
    for (RouteTable.Route route : RouteTable.ALL) {
      if (route.method().name().equals("GET") && !route.isStreaming()) {
        String path =
            route
                .path()
                .replace(":topic", topic)
                .replace(":pipe", pipe)
                .replace(":key", "1")
                .replaceFirst("/keys$", "/keys?key=1")
                .replace(":group", "a%2Fb%20c")
                .replace(":folder/:file", "app/main.js");
        TestHttpClient.Response reply = http.get(path);
        if (path.equals("/health/restartable")) {
          assertThat(reply.status()).as("a single node cannot be spared").isEqualTo(503);
          continue;
        }
        if (path.equals("/v1/acls")) {
          assertThat(reply.error(400, "bad_request")).contains("auth.required");
          continue;
        }
        var content =
            api.get("paths")
                .get(route.path().replaceAll(":(\\w+)", "{$1}"))
                .at("/get/responses/200/content")
                .properties()
                .iterator()
                .next();
        assertThat(reply.status()).as(path).isEqualTo(200);
        assertThat(http.call("HEAD", path, null).status()).as(path).isEqualTo(200);
        assertThat(reply.header("Content-Type")).as(path).startsWith(content.getKey());
        if (content.getKey().equals("application/json")) {
          assertFits(reply.json(200), content.getValue().get("schema"), path);
        }
      }
    }
  }

  @Test
  void theRegistryAndTheRecordsThatItDecodesAnswerAsDescribed() {
    api = http.get("/openapi.json").json(200);
    var registry = new RegistryApi(broker.httpPort());
    JsonNode schema = RegistryApi.avro("'long'");
    int kept = registry.register("kept", schema);
    for (RouteTable.Route route : RouteTable.REGISTRY) {
      String method = route.method().name();
      String subject = "s" + RouteTable.REGISTRY.indexOf(route);
      registry.register(subject, schema);
      String path =
          route
              .path()
              .replace(":subject", subject)
              .replace(":version", "1")
              .replace(":id", String.valueOf(kept));
      String setting =
          path.startsWith("/mode")
              ? "{\"mode\":\"READWRITE\"}"
              : "{\"compatibility\":\"BACKWARD\"}";
      String body = Map.of("POST", schema.toString(), "PUT", setting).get(method);
      JsonNode described =
          api.get("paths")
              .get(route.path().replaceAll(":(\\w+)", "{$1}"))
              .get(method.toLowerCase(Locale.ROOT))
              .at("/responses/200/content")
              .get(RegistryApi.CONTENT_TYPE);
      JsonNode answer =
          registry.call(method, path + "?defaultToGlobal=true&verbose=true", body).json();
      assertFits(answer, described.get("schema"), method + " " + path);
    }

    String records = "/v1/topics/" + topicOf(1, 0) + "/records";
    String sent =
        "{'records':[{'key':1,'keySchema':{'id':%d},'value':2,'schema':{'id':%d}},"
            + "{'keyBase64':'AAAAA+cB','base64':'AAAAA+cB'}]}";
    http.call("POST", records, sent.formatted(kept, kept).replace('\'', '"')).json(200);
    JsonNode read = http.get(records).json(200).get("records");
    assertThat(read.findValues("keySchema")).hasSize(1);
    assertThat(read.findValues("schemaError")).hasSize(1);
    read.forEach(record -> assertFits(record, api.at("/components/schemas/Record"), "record"));
  }

  @Test
  void theHomePageLinksOnlyToWhatIsThereAndRunsOnlyItsOwnFiles() {
    TestHttpClient.Response home = http.get("/");
    assertThat(home.header("Content-Security-Policy"))
        .startsWith("default-src 'none'; script-src 'self';")
        .doesNotContain("unsafe");
    assertThat(
            Pattern.compile("(?:href|src)=\"([^#].*?)\"")
                .matcher(home.response().body())
                .results()
                .map(link -> http.get("/" + link.group(1)).status()))
        .isNotEmpty()
        .containsOnly(200);
    assertThat(http.get("/", "If-None-Match", home.header("ETag")).status()).isEqualTo(304);
  }

  /** Every field that is there is described, and every field that is required is there. */
  private void assertFits(JsonNode value, JsonNode reference, String where) {
    JsonNode schema = resolve(reference);
    if (value.isArray() && schema.has("items")) {
      value.forEach(item -> assertFits(item, schema.get("items"), where + "[]"));
    }
    Map<String, JsonNode> properties = new HashMap<>();
    for (JsonNode part : schema.has("allOf") ? schema.get("allOf") : List.of(schema)) {
      resolve(part)
          .path("properties")
          .properties()
          .forEach(each -> properties.put(each.getKey(), each.getValue()));
      resolve(part)
          .path("required")
          .forEach(name -> assertThat(value.has(name.asText())).as(where + " " + name).isTrue());
    }
    if (!properties.isEmpty()) {
      for (var field : value.properties()) {
        assertThat(properties).as(where).containsKey(field.getKey());
        assertFits(field.getValue(), properties.get(field.getKey()), where + "." + field.getKey());
      }
    }
  }

  private JsonNode resolve(JsonNode schema) {
    return schema.has("$ref") ? api.requiredAt(schema.get("$ref").asText().substring(1)) : schema;
  }
}
