package dev.millrace.web;

import dev.millrace.testing.Certificates;
import dev.millrace.testing.Ports;
import dev.millrace.testing.Secured;
import dev.millrace.testing.TestBroker;
import dev.millrace.testing.Wire;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.Tag;

/** The matrix by client certificates, on a Kafka listener of their own and over HTTPS. */
@Tag("heavy")
class CertificateMatrixTest extends AuthorizationMatrixTest {
  @Override
  MatrixLogin login() {
    return new ByCertificate();
  }

  private static final class ByCertificate extends MatrixLogin {
    private final int tlsPort = Ports.freeBlock(1);
    private final Map<String, TestHttpClient> clients = new HashMap<>();
    private Certificates certificates;

    @Override
    TestBroker broker(Path folder) {
      certificates = new Certificates(folder.resolve("tls"));
      return new TestBroker(folder.resolve("data"))
          .with(certificates.settings())
          .with("tls.client-ca", certificates.authority())
          .with("tcp.tls", false)
          .with("tcp.listeners.secure.port", tlsPort)
          .with("auth.cert.name-rules", "RULE:^CN=(\\w+),O=Shop$/$1/")
          .with("auth.cert.names-are-users", true);
    }

    @Override
    Wire kafka(Secured secured, String user) {
      return new Wire(tlsPort, showing(user).getSocketFactory());
    }

    @Override
    TestHttpClient http(int port) {
      return new TestHttpClient(port, certificates.client());
    }

    @Override
    TestHttpClient http(int port, String user) {
      return clients.computeIfAbsent(user, unused -> new TestHttpClient(port, showing(user)));
    }

    @Override
    String[] headers(String user) {
      return new String[0];
    }

    private SSLContext showing(String user) {
      return certificates.showing(certificates.issue("CN=" + user + ",O=Shop"));
    }
  }
}
