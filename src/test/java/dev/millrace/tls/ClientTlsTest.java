package dev.millrace.tls;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.testing.Batches;
import dev.millrace.testing.Certificates;
import dev.millrace.testing.RawClient;
import dev.millrace.testing.TestBroker;
import dev.millrace.testing.Wire;
import java.io.IOException;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.WebSocket;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.stream.IntStream;
import javax.net.ssl.SSLSocket;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ClientTlsTest {
  private static Certificates certificates;
  private static TestBroker broker;

  @BeforeAll
  static void start(@TempDir Path folder) {
    certificates = new Certificates(folder.resolve("tls"));
    broker =
        new TestBroker(folder.resolve("data"))
            .with(certificates.settings())
            .with("tcp.tls", false)
            .with("tcp.listeners.outside.port", 0)
            .start();
  }

  @AfterAll
  static void stop() {
    broker.close();
  }

  @Test
  void aKafkaClientWritesAndReadsRecordsLargerThanAChunk() {
    String topic = broker.topic(2);
    Map<String, Object> settings = new HashMap<>(certificates.kafkaSettings("SSL"));
    settings.put("bootstrap.servers", "localhost:" + encryptedPort());
    List<String> values =
        IntStream.range(0, 30).mapToObj(n -> (n + "-").repeat(1 + n * 5000)).toList();
    var producer = broker.producer(settings);
    values.forEach(
        value ->
            TestBroker.get(
                producer.send(new ProducerRecord<>(topic, value, value.substring(0, 2)))));
    var consumer = broker.consumer(settings);
    consumer.assign(List.of(new TopicPartition(topic, 0), new TopicPartition(topic, 1)));

    List<String> read = new ArrayList<>();
    RawClient.until(
        () -> {
          consumer.poll(Duration.ofMillis(100)).forEach(record -> read.add(record.key()));
          return read.size() >= values.size();
        });

    assertThat(Set.copyOf(read).equals(Set.copyOf(values))).isTrue();
  }

  @Test
  void pagesAndSocketsAreEncryptedToo() throws Exception {
    HttpClient http = HttpClient.newBuilder().sslContext(certificates.client()).build();
    String server = "://localhost:" + broker.httpPort();
    var answer = new CompletableFuture<String>();
    var listener =
        new WebSocket.Listener() {
          @Override
          public CompletionStage<?> onText(WebSocket socket, CharSequence text, boolean last) {
            answer.complete(text.toString());
            return null;
          }
        };

    var page = HttpRequest.newBuilder(URI.create("https" + server + "/millrace.js")).build();
    WebSocket socket =
        TestBroker.get(
            http.newWebSocketBuilder().buildAsync(URI.create("wss" + server + "/v1/ws"), listener));
    TestBroker.get(socket.sendText("{\"op\":\"ping\",\"id\":\"1\"}", true));

    assertThat(http.send(page, HttpResponse.BodyHandlers.ofString()).body()).contains("WebSocket");
    assertThat(TestBroker.get(answer)).contains("pong");
    assertThat(broker.node().summary()).contains("https://");
    socket.abort();
  }

  @Test
  void aLargeResponseArrivesWholeBeforeTheClose() throws IOException {
    var kafka = broker.raw();
    var topic = kafka.topic(1);
    for (int n = 0; n < 6; n++) {
      kafka.store(topic, 0, Batches.of("x".repeat(900_000)));
    }
    try (Socket socket = certificates.client().getSocketFactory().createSocket()) {
      socket.setReceiveBufferSize(4096);
      socket.setSoTimeout(20_000);
      socket.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), broker.httpPort()));
      String request =
          "GET /v1/topics/%s/records HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n";
      socket.getOutputStream().write(request.formatted(topic.name()).getBytes(US_ASCII));

      String answer = new String(socket.getInputStream().readAllBytes(), US_ASCII);

      assertThat(answer.length()).isGreaterThan(900_000);
      assertThat(answer.substring(answer.length() - 20)).endsWith("\"gaps\":[]}\n");
    }
  }

  @Test
  void plaintextGetsNoResponse() throws IOException {
    try (var wire = new Wire(encryptedPort());
        var web = new Socket(InetAddress.getLoopbackAddress(), broker.httpPort())) {
      wire.send(new ApiVersionsRequestData(), 0);
      web.getOutputStream()
          .write("GET /health/live HTTP/1.1\r\nHost: localhost\r\n\r\n".getBytes(US_ASCII));

      assertThatThrownBy(wire::receiveFrame).isInstanceOf(RuntimeException.class);
      assertThat(new String(web.getInputStream().readAllBytes(), US_ASCII)).doesNotContain("HTTP");
    }
  }

  @Test
  void aRenewedCertificateIsShownOnBothPortsWithoutARestart() {
    BigInteger renewed = certificates.renew("RSA");

    for (int port : List.of(encryptedPort(), broker.httpPort())) {
      RawClient.until(() -> serialShownOn(port).equals(renewed));
    }
  }

  private static BigInteger serialShownOn(int port) throws IOException {
    try (var socket =
        (SSLSocket) certificates.client().getSocketFactory().createSocket("127.0.0.1", port)) {
      return ((X509Certificate) socket.getSession().getPeerCertificates()[0]).getSerialNumber();
    }
  }

  private static int encryptedPort() {
    return broker.node().tcpAddresses().get(1).port();
  }
}
