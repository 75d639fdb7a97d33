package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.client.ClientOptions;
import dev.millrace.client.internal.BrokerProbe;
import dev.millrace.client.internal.common.KafkaClientConfigs;
import dev.millrace.testing.Certificates;
import dev.millrace.testing.Cli;
import dev.millrace.testing.Ports;
import dev.millrace.testing.Secured;
import dev.millrace.testing.TestBroker;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each kind of connection failure has its own error message. */
class ConnectTest {
  @TempDir Path folder;

  @Test
  void namesWhatIsAtAnAddressInPlaceOfABroker() throws IOException {
    String closed = "127.0.0.1:" + Ports.freeBlock(1);
    int lost = Ports.freeBlock(1);
    try (var broker =
        new TestBroker(folder)
            .with("tcp.listeners.lost.port", lost)
            .with("tcp.listeners.lost.advertised", closed)
            .start()) {
      assertThat(list(closed).failure()).startsWith("millrace: Cannot reach a broker at " + closed);
      assertThat(list("127.0.0.1:" + broker.httpPort()).failure()).contains("is an HTTP port");
      assertThat(list(broker.bootstrap(), "--tls").failure()).contains("does not use TLS");
      assertThat(list("127.0.0.1:" + lost).failure()).contains(closed, "tcp.advertised");
      list(closed + "," + broker.bootstrap()).ok();
      list(closed, "--server", broker.bootstrap()).ok();
    }
  }

  @Test
  void timesOutOnASilentServer() throws IOException {
    try (var silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      var options = new ClientOptions().setServers("127.0.0.1:" + silent.getLocalPort());

      assertThatThrownBy(() -> BrokerProbe.check(options, 100))
          .hasMessageEndingWith("no answer in 100 ms");
    }
  }

  @Test
  @Tag("heavy")
  void waitsForASlowBrokerWhoseResponsesEachComeInTime() throws Exception {
    try (var slow = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      var options = new ClientOptions().setServers("127.0.0.1:" + slow.getLocalPort());
      var probed = CompletableFuture.runAsync(() -> BrokerProbe.check(options, 3000));

      try (var client = slow.accept()) {
        var in = new DataInputStream(client.getInputStream());
        for (int request = 0; request < 2; request++) {
          int correlationId = ByteBuffer.wrap(in.readNBytes(in.readInt())).getInt(4);
          Thread.sleep(1800);
          client
              .getOutputStream()
              .write(ByteBuffer.allocate(12).putInt(8).putInt(correlationId).array());
        }
        assertThat(probed).succeedsWithin(Duration.ofSeconds(30));
      }
    }
  }

  @Test
  void aUserNeedsNoMoreThanTheRightsToTheRecords() {
    var certificates = new Certificates(folder.resolve("own"));
    try (var secured = new Secured(new TestBroker(folder.resolve("data"))).withTls(certificates)) {
      String topic = secured.start().topic();
      String user = secured.user();
      secured.allow(user, "READ TOPIC " + topic, "WRITE TOPIC " + topic, "READ GROUP own");
      Function<String, Cli.Result> cli =
          call ->
              new Cli(secured.broker().bootstrap())
                  .variable("MILLRACE_PASSWORD", Secured.passwordOf(user))
                  .input("a\nb")
                  .run(
                      "%s --user=%s --tls-ca=%s"
                          .formatted(call, user, certificates.authority())
                          .split(" "));

      cli.apply("produce " + topic).ok();
      assertThat(cli.apply("consume " + topic + " --group own").lines())
          .containsExactlyInAnyOrder("a", "b");
      assertThat(cli.apply("produce hidden").failure())
          .contains("hidden", "No records were stored");
      assertThat(cli.apply("consume hidden").failure()).contains("hidden");
      assertThat(cli.apply("consume " + topic + " --group foreign").failure()).contains("foreign");
      assertThat(cli.apply("bench").failure()).contains("CREATE");
    }
  }

  @Test
  void signsInOverTlsOrSaysWhatIsMissing() throws IOException {
    var certificates = new Certificates(folder.resolve("own"));
    String ca = "--tls-ca=" + certificates.authority();
    String password = "a \"quoted\\\" pässword; $HOME";
    var unstarted = new TestBroker(folder.resolve("data"));
    int lost = Ports.freeBlock(2);
    unstarted
        .with("tcp.listeners.lost.port", lost)
        .with("tcp.listeners.lost.advertised", "127.0.0.1:" + (lost + 1));
    try (var secured = new Secured(unstarted).withTls(certificates)) {
      unstarted.with("auth.admin-password", password);
      String server = secured.start().broker().bootstrap();
      Path file = Files.writeString(folder.resolve("password"), "\ufeff" + password + "\r\n");

      assertThat(list(server).failure()).contains("uses TLS", "--tls");
      assertThat(
              list(server, "--tls-ca=" + new Certificates(folder.resolve("other")).authority())
                  .failure())
          .contains("is not trusted");
      assertThat(list(server, "--tls-ca=" + file).failure()).contains("Cannot read certificates");
      assertThat(list(server, ca).failure()).endsWith("add --user");
      assertThat(
              new Cli(server)
                  .variable("MILLRACE_PASSWORD", "wrong")
                  .run("topic", "list", ca, "--user=admin")
                  .failure())
          .contains("Cannot sign in as admin");
      for (String mechanism : List.of("SCRAM-SHA-256", "scram-sha-512", "PLAIN")) {
        list(server, ca, "--user=admin", "--password-file=" + file, "--mechanism=" + mechanism)
            .ok();
      }

      var options =
          new ClientOptions()
              .setServers("127.0.0.1:" + lost)
              .setTrustedCertificates(certificates.authority())
              .setCredentials("admin", password)
              .setTimeout(Duration.ofMillis(300));
      try (Admin admin = Admin.create(KafkaClientConfigs.admin(options))) {
        assertThatThrownBy(() -> BrokerProbe.signIn(admin, options))
            .hasMessageContaining("tcp.advertised");
      }
    }
  }

  @Test
  void trustsACertificateThatWasSavedOnWindowsBesideAKey() throws IOException {
    var certificates = new Certificates(folder.resolve("own"));
    String key = "-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----\n";
    String text = "\ufeff" + Files.readString(certificates.authority()) + key;
    Path saved = Files.writeString(folder.resolve("ca.pem"), text.replace("\n", "\r\n"), UTF_16LE);
    try (var secured = new Secured(new TestBroker(folder.resolve("data"))).withTls(certificates)) {
      String user = secured.start().user();

      new Cli(secured.broker().bootstrap())
          .variable("MILLRACE_PASSWORD", Secured.passwordOf(user))
          .run("topic", "list", "--user=" + user, "--tls-ca=" + saved)
          .ok();
    }
  }

  private static Cli.Result list(String server, String... options) {
    return new Cli(server)
        .run(Stream.concat(Stream.of("topic", "list"), Stream.of(options)).toArray(String[]::new));
  }
}
