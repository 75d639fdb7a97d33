package dev.millrace.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.kafka.protocol.ApiType;
import dev.millrace.testing.AuditReader;
import dev.millrace.testing.Certificates;
import dev.millrace.testing.Cli;
import dev.millrace.testing.RawClient;
import dev.millrace.testing.Secured;
import dev.millrace.testing.TestBroker;
import dev.millrace.testing.Wire;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Certificates as identities, on the Kafka port and over HTTPS. */
class ClientCertificateTest {
  private static final String RULES = "RULE:^CN=([^,]+),OU=Staff$/$1/L,RULE:^(CN=.*)$/$1/";

  @TempDir static Path folder;
  @AutoClose static Secured secured;
  private static Certificates server;
  private static Certificates clients;
  private static AuditReader trail;

  @BeforeAll
  static void start() {
    server = new Certificates(folder.resolve("server"));
    clients = new Certificates(folder.resolve("clients"));
    secured = secure("shared", clients.authority(), Map.of("auth.cert.name-rules", RULES)).start();
    trail = new AuditReader(secured.broker().consumer(secured.settings("admin")));
  }

  @Test
  void kafkasClientAndOursAreTheDistinguishedName() {
    String topic = secured.topic();
    Path own = clients.issue("CN=Ann, O=Shop");
    secured.allow("cert:CN=Ann,O=Shop", "WRITE TOPIC " + topic);
    Map<String, Object> settings = new HashMap<>(server.kafkaSettings("SSL"));
    settings.put("ssl.keystore.type", "PEM");
    settings.put("ssl.keystore.location", own.toString());

    // Larger than what a connection may send before it has authenticated.
    TestBroker.get(
        secured.broker().producer(settings).send(new ProducerRecord<>(topic, "x".repeat(100_000))));

    assertThat(millrace(own, "topic", "list").ok().out()).contains(topic);
    trail.next("cert:CN=Ann,O=Shop login.certificate cluster done");
  }

  @Test
  void aNameIsNotThePasswordUsersUnlessTheConfigSaysSo() {
    SSLContext admin = server.showing(clients.issue("CN=Admin, OU=Staff"));
    var apart = new TestHttpClient(secured.broker().httpPort(), admin);
    assertThat(apart.get("/v1/cluster").error(403, "forbidden")).contains("cert:admin");
    apart
        .get("/v1/topics", "Authorization", "Bearer " + Secured.token("cert:admin"))
        .error(401, "unauthorized");

    var settings = Map.of("auth.cert.name-rules", RULES, "auth.cert.names-are-users", "true");
    try (Secured joined = secure("joined", clients.authority(), settings).start()) {
      new TestHttpClient(joined.broker().httpPort(), admin).get("/v1/cluster").json(200);
    }
  }

  @Test
  void aListedProxysCertificateIsNotItsClients() {
    var settings = Map.of("http.trusted-proxies", "127.0.0.1");
    try (Secured proxied = secure("proxied", clients.authority(), settings).start()) {
      new TestHttpClient(proxied.broker().httpPort(), server.showing(clients.issue("CN=proxy")))
          .get("/v1/topics")
          .error(401, "unauthorized");
    }
  }

  @Test
  void aTokenOrAPasswordComesBeforeACertificateThatHasNotBeenUsed() {
    SSLContext own = server.showing(clients.issue("CN=bob"));
    var http = new TestHttpClient(secured.broker().httpPort(), own);
    String token = Secured.token("carl");

    assertThat(http.get("/v1/session").json(200).get("user").asText()).isEqualTo("cert:CN=bob");
    assertThat(http.get("/v1/cluster", "Cookie", "millrace_token=" + token).error(403, "forbidden"))
        .contains("carl");
    http.get("/v1/topics", "Authorization", "Bearer wrong").error(401, "unauthorized");
    try (var fresh = new TestWebSocketClient(http);
        var used = new TestWebSocketClient(http)) {
      fresh.send("auth", "'token':'%s'", token).expect("authenticated");
      used.send("subscribe", "'topic':'none'").expectError("forbidden");
      used.send("auth", "'token':'%s'", token).expectError("unauthorized");
    }
    try (Wire fresh = wire(secured, own);
        Wire used = wire(secured, own)) {
      assertThat(Secured.logIn(fresh, "admin", Secured.ADMIN_PASSWORD).errorCode()).isZero();
      assertThat(fresh.call(ApiType.BALANCE, "{}").getString("message")).isNull();
      assertThat(used.call(ApiType.BALANCE, "{}").getString("message")).contains("cert:CN=bob");
      assertThat(Secured.logIn(used, token).errorMessage()).contains("change its user");
    }
  }

  @Test
  void noCertificateAStrangersOrOneWithoutANameLogsNobodyIn() {
    Path unnamed = clients.issue("O=Shop");
    int port = secured.broker().httpPort();

    new TestHttpClient(port, server.client()).get("/v1/topics").error(401, "unauthorized");
    assertThat(
            new TestHttpClient(port, server.showing(unnamed))
                .get("/v1/topics")
                .error(401, "unauthorized"))
        .contains("auth.cert.name-rules");
    trail.next("null login.certificate cluster refused");
    for (Path each : List.of(unnamed, server.issue("CN=stranger"))) {
      assertThat(millrace(each, "topic", "list").failure())
          .contains("does not take the certificate");
    }
  }

  @Test
  void aConnectionEndsWithItsCertificate() throws IOException {
    SSLContext brief = server.showing(clients.issue("CN=brief", Instant.now().plusSeconds(3)));
    try (Wire wire = wire(secured, brief);
        var socket =
            new TestWebSocketClient(new TestHttpClient(secured.broker().httpPort(), brief))) {
      wire.call(MetadataResponseData.class, new MetadataRequestData());

      socket.expectError("unauthorized");
      assertThat(wire.isHungUp()).isTrue();
    }
  }

  @Test
  void removingAnAuthorityEndsItsConnectionsAndSessionsAndNoOthers() throws IOException {
    var leaving = new Certificates(folder.resolve("leaving"));
    Path both =
        Files.writeString(
            folder.resolve("both.pem"),
            Files.readString(clients.authority()) + Files.readString(leaving.authority()));
    SSLContext former = server.showing(leaving.issue("CN=former"));
    try (Secured own = secure("changing", both, Map.of()).start();
        Wire kept = wire(own, server.showing(clients.issue("CN=kept")));
        Wire ended = wire(own, former);
        var socket = new TestWebSocketClient(new TestHttpClient(own.broker().httpPort(), former))) {
      kept.call(MetadataResponseData.class, new MetadataRequestData());
      ended.call(MetadataResponseData.class, new MetadataRequestData());

      Files.copy(clients.authority(), both, StandardCopyOption.REPLACE_EXISTING);

      assertThat(ended.isHungUp()).isTrue();
      RawClient.until(socket.socket::isInputClosed);
      try (Wire resumed = wire(own, former)) {
        assertThatThrownBy(
                () -> resumed.call(MetadataResponseData.class, new MetadataRequestData()))
            .isInstanceOf(UncheckedIOException.class);
      }
      assertThat(kept.call(MetadataResponseData.class, new MetadataRequestData()).brokers())
          .isNotEmpty();
    }
  }

  @Test
  void settingsThatWouldLetClientsDoEverythingAreRefused() {
    var open =
        new TestBroker(folder.resolve("open"))
            .with(server.settings())
            .with("tls.client-ca", clients.authority());
    assertThatThrownBy(open::start).hasMessageContaining("auth.required");

    var shared = Map.of("cluster.tls.ca", server.authority().toString());
    assertThatThrownBy(secure("nodes", server.authority(), shared)::start)
        .hasMessageContaining("would be a node");
  }

  private static Secured secure(String name, Path authorities, Map<String, String> settings) {
    var broker = new TestBroker(folder.resolve(name)).with("tls.client-ca", authorities);
    return new Secured(broker.with("audit.summary-ms", 0).with(settings)).withTls(server);
  }

  private static Wire wire(Secured node, SSLContext tls) {
    return new Wire(node.broker().port(), tls.getSocketFactory());
  }

  private static Cli.Result millrace(Path certificate, String... words) {
    var tls =
        Stream.of("--tls-ca", server.authority().toString(), "--tls-cert", certificate.toString());
    return new Cli(secured.broker().bootstrap())
        .run(Stream.concat(Stream.of(words), tls).toArray(String[]::new));
  }
}
