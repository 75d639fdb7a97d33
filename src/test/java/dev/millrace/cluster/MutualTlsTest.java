package dev.millrace.cluster;

import static dev.millrace.cluster.TestPeers.soon;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import dev.millrace.bus.Transport;
import dev.millrace.cluster.peer.ClusterPort;
import dev.millrace.config.HostPort;
import dev.millrace.testing.Certificates;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.math.BigInteger;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.LoggerFactory;

@Tag("heavy")
class MutualTlsTest {
  private static Path root;
  private static Certificates certificates;
  private static TestPeers peers;
  private static List<TestPeer> both;

  @BeforeAll
  static void form(@TempDir Path folder) throws IOException {
    root = folder;
    certificates = new Certificates(root.resolve("tls"));
    peers = new TestPeers(root);
    both = peers.makeAll(2);
    for (TestPeer peer : both) {
      peer.settings = tlsSettings();
      peer.start(both).startLinks();
    }
    both.forEach(peer -> TestPeers.register(both, peer));
    soon().until(() -> both.stream().allMatch(peer -> peer.cluster.isBusComplete()));
  }

  @AfterAll
  static void stop() {
    peers.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"no certificate", "another authority's"})
  void everyPortRefusesAnUntrustedClient(String kind) {
    Certificates shown = kind.startsWith("no") ? null : new Certificates(root.resolve("other"));
    for (ClusterPort port : ClusterPort.values()) {
      assertThatThrownBy(() -> serialShown(both.get(0), port, certificates.client(shown)))
          .as(port.name())
          .isInstanceOf(IOException.class);
    }
  }

  @Test
  void aNewAuthorityAndCertificateReachEveryPortAndLinkWithoutARestart() throws IOException {
    assertLinksWork();

    certificates = new Certificates(root.resolve("tls"));
    BigInteger renewed = certificates.renew("RSA");

    for (ClusterPort port : ClusterPort.values()) {
      soon()
          .ignoreExceptions()
          .until(
              () ->
                  serialShown(both.get(0), port, certificates.client(certificates))
                      .equals(renewed));
    }
    // The node that stays must now call with the new certificate, and trust the new authority.
    both.get(1).stop();
    both.get(1).start(both).startLinks();
    TestPeers.register(both, both.get(1));
    assertLinksWork();
  }

  @ParameterizedTest
  @ValueSource(strings = {"TLSv1.2", "TLSv1.3"})
  void aRemovedAuthoritysConnectionsEndAndItsSessionsCannotBeResumed(String protocol)
      throws IOException {
    SSLContext former = certificates.client(certificates);
    Map<ClusterPort, SSLSocket> open = new EnumMap<>(ClusterPort.class);
    for (ClusterPort port : ClusterPort.values()) {
      open.put(port, connect(both.get(0), port, former, protocol));
      // Takes the ticket, if one is given.
      assertThat(isEndedByServer(open.get(port), 200)).as(port.name()).isFalse();
    }

    certificates = new Certificates(root.resolve("tls"));

    for (ClusterPort port : ClusterPort.values()) {
      try (SSLSocket socket = open.get(port)) {
        // A library's socket closes at the next byte. These are how HTTP/2 begins, and too few for
        // any other port's first message.
        var bytes = new ByteArrayInputStream("PRI * HTTP/2.0".getBytes(US_ASCII));
        while (!isEndedByServer(socket, 1000)) {
          assertThat(bytes.available()).as(port.name()).isPositive();
          socket.getOutputStream().write(bytes.read());
        }
      }
    }
    for (ClusterPort port : ClusterPort.values()) {
      // Only a resumed session could get past this client's own check of the new certificate.
      assertThatThrownBy(() -> connect(both.get(0), port, former, protocol).close())
          .as(port.name())
          .isInstanceOf(IOException.class);
    }
    assertLinksWork();
  }

  @Test
  void idleConnectionsToHazelcastAreClosedAndKeepNoNodeOut() throws IOException {
    HostPort at = ClusterPort.HAZELCAST.of(both.get(0).address);
    List<Socket> idle = new ArrayList<>();
    try {
      while (idle.size() < 300) {
        idle.add(new Socket(at.host(), at.port()));
      }

      assertThat(serialShown(both.get(0), ClusterPort.HAZELCAST, certificates.client(certificates)))
          .isPositive();
      for (Socket socket : idle) {
        socket.setSoTimeout(60_000);
        // Hazelcast closes a connection by resetting it.
        assertThatThrownBy(socket.getInputStream()::read).isInstanceOf(SocketException.class);
      }
      assertLinksWork();
    } finally {
      for (Socket socket : idle) {
        socket.close();
      }
    }
  }

  @Test
  void bothNodesSayWhyWhenOnlyOneHasTls() throws IOException {
    Queue<String> said = new ConcurrentLinkedQueue<>();
    var listener =
        new AppenderBase<ILoggingEvent>() {
          @Override
          protected void append(ILoggingEvent event) {
            said.add(event.getFormattedMessage());
          }
        };
    listener.start();
    var log = (Logger) LoggerFactory.getLogger("dev.millrace.cluster");
    log.addAppender(listener);
    try (var others = new TestPeers(root.resolve("mixed"))) {
      List<TestPeer> mixed = others.makeAll(2);
      mixed.get(0).settings = tlsSettings();
      for (TestPeer peer : mixed) {
        peer.start(mixed);
      }

      soon()
          .untilAsserted(
              () ->
                  assertThat(said)
                      .contains(
                          "Another node has cluster.secret or cluster.tls, and this one has neither")
                      .contains("Refused a node that has neither cluster.secret nor cluster.tls"));
    } finally {
      log.detachAppender(listener);
    }
  }

  private static Map<String, String> tlsSettings() {
    return Map.of(
        "cluster.tls.ca", certificates.authority().toString(),
        "cluster.tls.cert", certificates.cert().toString(),
        "cluster.tls.key", certificates.key().toString());
  }

  private static void assertLinksWork() {
    TestPeers.awaitAgreement(both);
    for (Transport transport : Transport.values()) {
      LinksTest.awaitDelivery(transport, both.get(0), both.get(1));
      LinksTest.awaitDelivery(transport, both.get(1), both.get(0));
    }
  }

  /** In TLS 1.2, a client that is refused learns so within the handshake. */
  private static BigInteger serialShown(TestPeer peer, ClusterPort port, SSLContext client)
      throws IOException {
    try (SSLSocket socket = connect(peer, port, client, "TLSv1.2")) {
      return ((X509Certificate) socket.getSession().getPeerCertificates()[0]).getSerialNumber();
    }
  }

  private static SSLSocket connect(
      TestPeer peer, ClusterPort port, SSLContext client, String protocol) throws IOException {
    HostPort at = port.of(peer.address);
    var socket = (SSLSocket) client.getSocketFactory().createSocket(at.host(), at.port());
    SSLParameters parameters = socket.getSSLParameters();
    parameters.setProtocols(new String[] {protocol});
    parameters.setApplicationProtocols(new String[] {"h2"});
    socket.setSSLParameters(parameters);
    socket.startHandshake();
    return socket;
  }

  private static boolean isEndedByServer(SSLSocket socket, int waitMs) {
    try {
      socket.setSoTimeout(waitMs);
      socket.getInputStream().readAllBytes();
      return true;
    } catch (SocketTimeoutException stillOpen) {
      return false;
    } catch (IOException failed) {
      return true;
    }
  }
}
