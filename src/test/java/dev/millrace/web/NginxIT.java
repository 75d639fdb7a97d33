package dev.millrace.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.testing.Certificates;
import dev.millrace.testing.Ports;
import dev.millrace.testing.TestBroker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** conf/nginx.conf in Debian's nginx. */
@Tag("heavy")
class NginxIT extends WebTestBase {
  private static final String NAME = "millrace.example.com";
  private static final String MAIN_CONFIG =
      """
      daemon off;
      master_process off;
      pid nginx.pid;
      events {}
      http {
        access_log off;
        client_body_temp_path body;
        proxy_temp_path proxy;
        include site.conf;
      }
      """;

  private final int port = Ports.freeBlock(1);
  private final String host = NAME + ":" + port;
  private Certificates certificates;
  private Process nginx;

  @Override
  TestBroker configure(TestBroker unstarted) {
    return unstarted.with("http.allowed-hosts", NAME);
  }

  @BeforeAll
  void startNginx(@TempDir Path folder) throws IOException {
    certificates = new Certificates(folder);
    nginx = startNginx(folder, port, http.port());
  }

  private Process startNginx(Path folder, int ownPort, int brokerPort) throws IOException {
    Files.writeString(folder.resolve("nginx.conf"), MAIN_CONFIG);
    Files.writeString(
        folder.resolve("site.conf"),
        Files.readString(Path.of("conf/nginx.conf"))
            .replace("127.0.0.1:8080", "127.0.0.1:" + brokerPort)
            .replace("listen 443", "listen 127.0.0.1:" + ownPort)
            .replace("/etc/ssl/millrace/cert.pem", certificates.cert().toString())
            .replace("/etc/ssl/millrace/key.pem", certificates.key().toString()));
    Path log = folder.resolve("log");
    Process started =
        new ProcessBuilder("/usr/sbin/nginx", "-p", folder + "/", "-c", "nginx.conf", "-e", "log")
            .start();
    await()
        .failFast(() -> assertThat(started.isAlive() ? "" : Files.readString(log)).isEmpty())
        .ignoreExceptions()
        .untilAsserted(() -> connect(ownPort));
    return started;
  }

  @AfterAll
  void stopNginx() {
    nginx.destroyForcibly().onExit().join();
  }

  @Test
  void aWebSocketFromTheSitesOwnPageGetsLiveRecords() throws IOException {
    String topic = broker.topic(1);
    RawSocketClient client = connect();
    assertThat(client.handshake(host, "Origin: https://" + host)).startsWith("HTTP/1.1 101");
    client.write(
        RawSocketClient.frame(
            0x81, TestJson.text("{'op':'subscribe','id':'s','topic':'%s'}", topic)));
    assertThat(client.receive().get("op").asText()).isEqualTo("subscribed");
    http.produce(topic, "{'text':'live'}");
    await()
        .pollInSameThread()
        .until(() -> client.receive().at("/records/0/text").asText().equals("live"));
  }

  @Test
  void oneSmallEventIsNotHeldBack() throws IOException {
    String topic = broker.topic(1);
    RawSocketClient client = connect();
    assertThat(client.request("/v1/topics/" + topic + "/events", "Host: " + host))
        .startsWith("HTTP/1.1 200");
    http.produce(topic, "{'text':'live'}");
    var received = new StringBuilder();
    while (received.indexOf("\"text\":\"live\"") < 0) {
      int next = client.socket.getInputStream().read();
      assertThat(next).as(received::toString).isNotNegative();
      received.append((char) next);
    }
  }

  @Test
  void anEventStreamIsToldToTryAgainWhileNoNodeAnswers(@TempDir Path folder) throws IOException {
    int own = Ports.freeBlock(2);
    Process alone = startNginx(folder, own, own + 1);
    try {
      assertThat(connect(own).request("/v1/topics/t/events", "Host: " + host))
          .startsWith("HTTP/1.1 200")
          .contains("text/event-stream");
      assertThat(connect(own).request("/v1/topics", "Host: " + host)).startsWith("HTTP/1.1 502");
    } finally {
      alone.destroyForcibly().onExit().join();
    }
  }

  @Test
  void largeBodiesAndLongHeadersPass() throws IOException {
    String path = "/v1/topics/" + broker.topic(1) + "/records";
    String record = "{'text':'" + "x".repeat(700_000) + "'}";
    byte[] body = TestJson.text("{'records':[%s,%1$s,%1$s]}", record).getBytes(UTF_8);
    RawSocketClient client = connect();
    String head =
        "POST %s HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n";
    client.write(head.formatted(path, host, body.length).getBytes(UTF_8));
    client.write(body);
    assertThat(client.socket.getInputStream().readNBytes(12)).asString().isEqualTo("HTTP/1.1 200");

    assertThat(
            connect()
                .request(
                    path + "?limit=1", "Host: " + host, "Last-Event-ID: " + "1".repeat(30_000)))
        .startsWith("HTTP/1.1 200");
  }

  @Test
  void otherSitesAndOtherNamesAreRefused() throws IOException {
    String own = "Origin: https://" + host;
    String other = "Origin: https://other.example";
    assertThat(connect().request("/v1/topics", "Host: " + host, own)).startsWith("HTTP/1.1 200");
    assertThat(connect().request("/v1/topics", "Host: " + host, other)).startsWith("HTTP/1.1 403");
    assertThat(connect().handshake(host, other)).startsWith("HTTP/1.1 403");
    assertThat(connect().request("/v1/topics", "Host: other.example")).startsWith("HTTP/1.1 403");
  }

  @Test
  void metricsAreNotPublished() throws IOException {
    for (String path : new String[] {"/metrics", "/metrics/", "//metrics", "/v1/../metrics"}) {
      assertThat(connect().request(path, "Host: " + host)).as(path).startsWith("HTTP/1.1 404");
    }
  }

  private RawSocketClient connect() throws IOException {
    return connect(port);
  }

  private RawSocketClient connect(int to) throws IOException {
    return closing(
        new RawSocketClient(certificates.client().getSocketFactory().createSocket(), to));
  }
}
