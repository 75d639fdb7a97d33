package dev.millrace.web;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.testing.TestBroker;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import javax.net.ssl.SSLContext;

/** Calls one broker's HTTP routes. */
record TestHttpClient(int port, HttpClient client) {
  static final HttpClient CLIENT =
      HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();

  TestHttpClient(int port) {
    this(port, CLIENT);
  }

  TestHttpClient(int port, SSLContext tls) {
    this(port, HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).sslContext(tls).build());
  }

  /** Gives the scheme its s under TLS. */
  URI uri(String scheme, String path) {
    return URI.create(scheme + (client.equals(CLIENT) ? "" : "s") + "://127.0.0.1:" + port + path);
  }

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
            client.sendAsync(request(method, path, body, headers), BodyHandlers.ofString())));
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
    var request = HttpRequest.newBuilder(uri("http", path));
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
