package dev.millrace.web;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.testing.TestBroker;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;

/** Calls one broker's HTTP routes. */
record TestHttpClient(int port) {
  static final HttpClient CLIENT =
      HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();

  record Response(HttpResponse<String> response) {
    int status() {
      return response.statusCode();
    }

    String header(String name) {
      return response.headers().firstValue(name).orElse(null);
    }

    JsonNode json(int status) {
      assertThat(status()).as(response.body()).isEqualTo(status);
      return TestJson.parse(response.body());
    }

    /** Returns the message. */
    String error(int status, String code) {
      JsonNode error = json(status);
      assertThat(error.fieldNames()).toIterable().containsExactly("code", "message");
      assertThat(error.get("code").asText()).isEqualTo(code);
      return error.get("message").asText();
    }
  }

  Response get(String path, String... headers) {
    return call("GET", path, null, headers);
  }

  Response call(String method, String path, String body, String... headers) {
    return new Response(
        TestBroker.get(
            CLIENT.sendAsync(request(method, path, body, headers), BodyHandlers.ofString())));
  }

  /** Returns the results. */
  JsonNode produce(String topic, String records, String... headers) {
    return call(
            "POST", "/v1/topics/" + topic + "/records", "{'records':[" + records + "]}", headers)
        .json(200)
        .get("results");
  }

  void grow(String topic, int partitions) {
    call("PATCH", "/v1/topics/" + topic, "{'partitions':" + partitions + "}").json(200);
  }

  void recreate(String topic) {
    assertThat(call("DELETE", "/v1/topics/" + topic, null).status()).isEqualTo(204);
    call("POST", "/v1/topics", "{'name':'" + topic + "'}").json(201);
  }

  HttpRequest request(String method, String path, String body, String... headers) {
    var request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path));
    if (body == null) {
      request.method(method, HttpRequest.BodyPublishers.noBody());
    } else {
      request
          .method(method, HttpRequest.BodyPublishers.ofString(body.replace('\'', '"')))
          .header("Content-Type", "application/json");
    }
    for (int i = 0; i < headers.length; i += 2) {
      request.setHeader(headers[i], headers[i + 1]);
    }
    return request.build();
  }
}
