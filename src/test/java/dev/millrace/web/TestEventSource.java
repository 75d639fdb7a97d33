package dev.millrace.web;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.testing.TestBroker;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.stream.Stream;

/** A reader of server-sent events, which closes after the test. */
final class TestEventSource {
  final HttpResponse<Stream<String>> response;
  final Iterator<String> lines;
  String id;

  TestEventSource(WebTestBase test, String topic, String query, String lastId) {
    var request =
        test.http.request(
            "GET", "/v1/topics/" + topic + "/events?" + query, null, "Last-Event-ID", lastId);
    response = TestBroker.get(TestHttpClient.CLIENT.sendAsync(request, BodyHandlers.ofLines()));
    assertThat(response.statusCode()).isEqualTo(200);
    lines = test.closing(response.body()).iterator();
  }

  JsonNode next(String name) {
    Map<String, String> event = block();
    while (!event.containsKey("data")) {
      event = block();
    }
    assertThat(event.get("event")).isEqualTo(name);
    return TestJson.parse(event.get("data"));
  }

  Map<String, String> block() {
    Map<String, String> fields = new HashMap<>();
    for (String line = lines.next(); !line.isEmpty(); line = lines.next()) {
      String[] parts = line.split(": ", 2);
      assertThat(fields.put(parts[0], parts[1])).isNull();
    }
    id = fields.getOrDefault("id", id);
    return fields;
  }
}
