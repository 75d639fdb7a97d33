package dev.millrace.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.config.Config;
import dev.millrace.testing.TestBroker;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OriginGuardTest extends WebTestBase {
  @Override
  TestBroker configure(TestBroker unstarted) {
    return unstarted
        .with("http.allowed-origins", "https://app.example")
        .with("http.allowed-hosts", "proxy.example");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "https://app.example",
        "http://localhost:5173",
        "http://127.0.0.1",
        "http://[::1]:3000"
      })
  void letsAPageIn(String origin) throws IOException {
    TestHttpClient.Response reply = http.get("/millrace.js", "Origin", origin);
    assertThat(reply.status()).isEqualTo(200);
    assertThat(reply.header("Access-Control-Allow-Origin")).isEqualTo(origin);
    assertThat(http.get("/none", "Origin", origin).header("Access-Control-Allow-Origin"))
        .isEqualTo(origin);
    TestHttpClient.Response preflight =
        http.call(
            "OPTIONS",
            "/v1/topics/t/records",
            null,
            "Origin",
            origin,
            "Access-Control-Request-Method",
            "POST");
    assertThat(preflight.status()).isEqualTo(204);
    assertThat(preflight.header("Access-Control-Allow-Headers"))
        .contains("Idempotency-Key", "Content-Type", "Content-Encoding");
    assertThat(http.get("/v1/topics", "Origin", origin).header("Access-Control-Expose-Headers"))
        .contains("Retry-After", "Location");
    assertThat(rawClient().handshake("Origin: " + origin)).startsWith("HTTP/1.1 101");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "https://other.example",
        "null",
        "http://app.example",
        "https://app.example:8443",
        "http://localhost.other.example",
        "http://127.0.0.1.other.example"
      })
  void keepsAPageOut(String origin) throws IOException {
    TestHttpClient.Response reply =
        http.call("POST", "/v1/topics", "{'name':'guarded'}", "Origin", origin);
    assertThat(reply.error(403, "forbidden")).contains("http.allowed-origins");
    assertThat(reply.header("Access-Control-Allow-Origin")).isNull();
    http.get("/v1/topics/guarded").error(404, "unknown_topic");
    http.call("OPTIONS", "/v1/topics", null, "Origin", origin).error(403, "forbidden");
    assertThat(rawClient().handshake("Origin: " + origin)).startsWith("HTTP/1.1 403");
  }

  @Test
  void aLoopbackListenerGoesOnlyByItsOwnNamesExceptToProbes() throws IOException {
    assertThat(
            rawClient()
                .request("/v1/topics", "Host: other.example", "Origin: http://other.example"))
        .contains(" 403 ");
    assertThat(rawClient().request("/health/../v1/topics", "Host: other.example"))
        .contains(" 403 ");
    assertThat(rawClient().request("/health/%zz", "Host: other.example")).contains(" 403 ");
    assertThat(rawClient().request("/health/ready", "Host: other.example")).contains(" 200 ");
    assertThat(rawClient().request("/v1/topics", "Host: [::1]:80")).contains(" 200 ");
    assertThat(
            rawClient()
                .request("/v1/topics", "Host: Proxy.example", "Origin: https://proxy.example"))
        .contains(" 200 ");
  }

  @Test
  void aPublicListenerGoesByAnyNameButDoesNotTrustLocalhost() {
    var guard = new OriginGuard(Config.of(Map.of("host", "0.0.0.0")));
    assertThat(guard.allowsHost("broker.example:8080")).isTrue();
    assertThat(guard.allowsOrigin("http://broker.example:8080", "broker.example:8080")).isTrue();
    assertThat(guard.allowsOrigin("http://broker.example:9000", "broker.example:8080")).isFalse();
    assertThat(guard.allowsOrigin("http://localhost:5173", "broker.example:8080")).isFalse();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "text/plain",
        "application/x-www-form-urlencoded",
        "multipart/form-data; boundary=application/json"
      })
  void takesOnlyJsonBodies(String type) {
    http.call("POST", "/v1/topics/form/records", "{'records':[{}]}", "Content-Type", type)
        .error(415, "bad_request");
    http.get("/v1/topics/form").error(404, "unknown_topic");
    http.produce("json", "{}", "Content-Type", "Application/JSON; charset=utf-8");
  }
}
