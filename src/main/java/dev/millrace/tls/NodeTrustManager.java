package dev.millrace.tls;

import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.Arrays;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSession;

/**
 * Trusts nodes by the cluster's authorities, for as long as those vouch for them. Ratis, Vert.x and
 * Hazelcast own their sockets, so a connection is known, and ended, by its engine.
 */
final class NodeTrustManager extends ReloadingTrustManager {
  private final CertifiedConnections connections;

  NodeTrustManager(CertifiedConnections connections) {
    super(connections.authorities());
    this.connections = connections;
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
      throws CertificateException {
    admit(chain, engine);
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
      throws CertificateException {
    admit(chain, engine);
  }

  private void admit(X509Certificate[] chain, SSLEngine engine) throws CertificateException {
    // A resumed session would not come here, so none may be resumed. TLS 1.2 gives a ticket even
    // for an invalid session, but not for one that holds a value.
    SSLSession session = engine.getHandshakeSession();
    session.putValue(NodeTrustManager.class.getName(), true);
    session.invalidate();
    connections.admit(
        chain, engine.getUseClientMode(), new EngineConnection(new WeakReference<>(engine)));
  }

  /** The reference is weak since not every owner closes its engine. */
  private record EngineConnection(WeakReference<SSLEngine> reference)
      implements CertifiedConnections.Connection {
    private static final int PAYLOAD_BYTES = 32;

    @Override
    public boolean isClosed() {
      SSLEngine engine = reference.get();
      return engine == null || (engine.isInboundDone() && engine.isOutboundDone());
    }

    /**
     * A record that does not decrypt is the only way to make an engine fail. It then sends a fatal
     * alert, on which the peer closes the socket. After an orderly close, it would leave it open.
     */
    @Override
    public void close() {
      SSLEngine engine = reference.get();
      if (engine != null) {
        byte[] record = Arrays.copyOf(new byte[] {23, 3, 3, 0, PAYLOAD_BYTES}, 5 + PAYLOAD_BYTES);
        try {
          engine.unwrap(ByteBuffer.wrap(record), ByteBuffer.allocate(PAYLOAD_BYTES));
        } catch (SSLException expected) {
          // The engine now passes nothing in either direction.
        }
      }
    }
  }
}
