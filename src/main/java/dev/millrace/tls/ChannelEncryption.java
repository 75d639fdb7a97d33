package dev.millrace.tls;

import io.netty.channel.Channel;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.AttributeKey;
import java.security.GeneralSecurityException;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.TrustManager;
import org.jspecify.annotations.Nullable;

/** Adds TLS 1.3 or 1.2 to Netty channels, before they have carried any data. */
public final class ChannelEncryption {
  /** Leaves channels as they are. */
  public static final ChannelEncryption NONE =
      new ChannelEncryption(null, false, null, Runnable::run);

  private static final String[] PROTOCOLS = {"TLSv1.3", "TLSv1.2"};

  /** The first two bytes of a TLS handshake record: its type and its major version. */
  private static final int HANDSHAKE_START = 0x1603;

  private static final int MAX_RESUMABLE_SESSIONS = 1024;

  private static final AttributeKey<List<X509Certificate>> PEER_CHAIN =
      AttributeKey.valueOf(ChannelEncryption.class, "peerChain");

  private final @Nullable SSLContext context;
  private final boolean isMutual;
  private final @Nullable CertifiedConnections certified;
  private final Executor handshakes;

  private ChannelEncryption(
      @Nullable SSLContext context,
      boolean isMutual,
      @Nullable CertifiedConnections certified,
      Executor handshakes) {
    this.context = context;
    this.isMutual = isMutual;
    this.certified = certified;
    this.handshakes = handshakes;
  }

  /** With {@code certified}, clients are asked for a certificate, and may show none. */
  static ChannelEncryption forClients(
      KeyManager keys, @Nullable CertifiedConnections certified, Executor handshakes) {
    TrustManager trust =
        certified == null ? null : new ReloadingTrustManager(certified.authorities());
    return new ChannelEncryption(context(keys, trust), false, certified, handshakes);
  }

  /** Both ends must show a certificate. {@code certified} is null if the trust never changes. */
  static ChannelEncryption mutual(
      KeyManager keys,
      TrustManager peers,
      @Nullable CertifiedConnections certified,
      Executor handshakes) {
    return new ChannelEncryption(context(keys, peers), true, certified, handshakes);
  }

  /** The trusted certificates that the peer has shown, its own first. Empty if it showed none. */
  public static List<X509Certificate> peerChain(Channel channel) {
    return channel.hasAttr(PEER_CHAIN) ? channel.attr(PEER_CHAIN).get() : List.of();
  }

  /** Whether a connection's first four bytes, which were taken for a length, begin a handshake. */
  public static boolean isHandshake(int firstBytes) {
    return firstBytes >>> Short.SIZE == HANDSHAKE_START;
  }

  public boolean isEnabled() {
    return context != null;
  }

  /** For an accepted connection. It is closed unless the handshake completes within ten seconds. */
  public void accept(Channel channel) {
    add(channel, false);
  }

  /** For an outgoing connection. */
  public void connect(Channel channel) {
    add(channel, true);
  }

  /** For a connection that is not Netty's. Only if {@link #isEnabled}. */
  public SSLEngine newEngine(boolean isClient) {
    SSLEngine engine = Objects.requireNonNull(context).createSSLEngine();
    engine.setUseClientMode(isClient);
    engine.setEnabledProtocols(PROTOCOLS);
    if (isMutual) {
      engine.setNeedClientAuth(true);
    } else {
      engine.setWantClientAuth(certified != null);
    }
    return engine;
  }

  private void add(Channel channel, boolean isClient) {
    if (isEnabled()) {
      var handler = new SslHandler(newEngine(isClient), handshakes);
      // A close must not wait for a peer that has stopped reading. Zero would mean for ever.
      handler.setCloseNotifyFlushTimeoutMillis(1);
      if (certified != null) {
        // It runs before the channel passes any data on.
        var unused =
            handler
                .handshakeFuture()
                .addListener(done -> admitPeer(certified, channel, handler.engine()));
      }
      channel.pipeline().addFirst("tls", handler);
    }
  }

  /** Checks the certificate again, since a handshake that resumes a session has not. */
  private static void admitPeer(CertifiedConnections certified, Channel channel, SSLEngine engine) {
    try {
      X509Certificate[] chain =
          Stream.of(engine.getSession().getPeerCertificates()).toArray(X509Certificate[]::new);
      certified.admit(chain, engine.getUseClientMode(), new ChannelConnection(channel));
      channel.attr(PEER_CHAIN).set(List.of(chain));
    } catch (SSLPeerUnverifiedException showedNone) {
      // A client may log in another way.
    } catch (CertificateException untrusted) {
      engine.getSession().invalidate();
      var unused = channel.close();
    }
  }

  private static SSLContext context(KeyManager keys, @Nullable TrustManager peers) {
    try {
      SSLContext context = SSLContext.getInstance("TLS");
      TrustManager[] trust = Stream.ofNullable(peers).toArray(TrustManager[]::new);
      context.init(new KeyManager[] {keys}, trust, null);
      context.getServerSessionContext().setSessionCacheSize(MAX_RESUMABLE_SESSIONS);
      return context;
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("This Java has no TLS", e);
    }
  }

  private record ChannelConnection(Channel channel) implements CertifiedConnections.Connection {
    @Override
    public boolean isClosed() {
      return !channel.isOpen();
    }

    @Override
    public void close() {
      var unused = channel.close();
    }
  }
}
