package dev.millrace.tls;

import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import javax.net.ssl.X509TrustManager;

/**
 * The open connections whose peers have shown a certificate. TLS checks one only in a handshake, so
 * they are checked again here when the authorities change. Thread-safe.
 */
final class CertifiedConnections {
  /** Any thread may call its methods. */
  interface Connection {
    boolean isClosed();

    void close();
  }

  private static final class Peer {
    final X509Certificate[] chain;
    final boolean isServer;
    final Connection connection;

    Peer(X509Certificate[] chain, boolean isServer, Connection connection) {
      this.chain = chain;
      this.isServer = isServer;
      this.connection = connection;
    }

    void verify(X509TrustManager authorities) throws CertificateException {
      if (isServer) {
        authorities.checkServerTrusted(chain, "UNKNOWN");
      } else {
        authorities.checkClientTrusted(chain, "UNKNOWN");
      }
    }
  }

  private final Supplier<X509TrustManager> authorities;

  /** With the authorities that each was last checked by. */
  private final Map<Peer, X509TrustManager> peers = new ConcurrentHashMap<>();

  CertifiedConnections(Supplier<X509TrustManager> authorities) {
    this.authorities = authorities;
  }

  Supplier<X509TrustManager> authorities() {
    return authorities;
  }

  /** Throws unless the authorities vouch for the chain now. */
  void admit(X509Certificate[] chain, boolean isServer, Connection connection)
      throws CertificateException {
    var peer = new Peer(chain, isServer, connection);
    X509TrustManager current = authorities.get();
    peer.verify(current);
    peers.put(peer, current);
  }

  /** Forgets the closed connections, and closes those that are no longer vouched for. */
  @SuppressWarnings("ReferenceEquality") // Each reload makes a new manager.
  void recheck() {
    X509TrustManager current = authorities.get();
    peers.keySet().removeIf(peer -> peer.connection.isClosed());
    for (Map.Entry<Peer, X509TrustManager> entry : peers.entrySet()) {
      if (entry.getValue() != current) {
        try {
          entry.getKey().verify(current);
          entry.setValue(current);
        } catch (CertificateException untrusted) {
          entry.getKey().connection.close();
        }
      }
    }
  }
}
