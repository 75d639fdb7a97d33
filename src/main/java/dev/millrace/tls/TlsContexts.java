package dev.millrace.tls;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.config.Config;
import dev.millrace.config.Setting;
import dev.millrace.config.Settings;
import dev.millrace.model.StartupException;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;

/**
 * A node's TLS setup, for clients and for the cluster. With no certificate or secret set, it loads
 * nothing and starts no thread.
 */
public final class TlsContexts implements AutoCloseable {
  private static final long RELOAD_INTERVAL_MS = 1000;

  private final List<Runnable> everySecond = new ArrayList<>();

  /**
   * Polls the files and runs handshakes' computations, of which at most one is queued for each
   * connection. Handshakes between nodes have their own thread, so that a flood of clients cannot
   * delay a heartbeat.
   */
  private final ScheduledExecutorService clientThreads =
      threads("millrace-tls", Runtime.getRuntime().availableProcessors() / 2);

  private final ScheduledExecutorService clusterThread = threads("millrace-node-tls", 1);
  private final ChannelEncryption forClients;
  private final Optional<ClusterTls> forCluster;

  /** Blocks, and throws a {@link StartupException} that names the setting if a file is wrong. */
  public TlsContexts(Config config) {
    Optional<Reloadable<CertifiedKey>> serverKey =
        certifiedKey(config, Settings.TLS_CERT, Settings.TLS_KEY);
    Optional<CertifiedConnections> clients =
        file(config, Settings.TLS_CLIENT_CA).map(this::certifiedBy);
    if (clients.isPresent() && !config.get(Settings.AUTH_REQUIRED)) {
      throw new StartupException(
          "tls.client-ca: a client without a certificate could do everything; set auth.required");
    }
    forClients =
        serverKey
            .map(
                files ->
                    ChannelEncryption.forClients(
                        new ReloadingKeyManager(files), clients.orElse(null), clientThreads))
            .orElse(ChannelEncryption.NONE);
    forCluster =
        file(config, Settings.CLUSTER_TLS_CA)
            .map(
                authorities ->
                    fromFiles(
                        authorities,
                        certifiedKey(config, Settings.CLUSTER_TLS_CERT, Settings.CLUSTER_TLS_KEY)
                            .or(() -> serverKey)
                            .orElseThrow()))
            .or(() -> fromSecret(config));
    if (clients.isPresent() && forCluster.isPresent()) {
      requireApart(clients.get().authorities().get(), forCluster.get().trust());
    }
    if (!everySecond.isEmpty()) {
      var unused =
          clientThreads.scheduleWithFixedDelay(
              () -> everySecond.forEach(Runnable::run),
              RELOAD_INTERVAL_MS,
              RELOAD_INTERVAL_MS,
              MILLISECONDS);
    }
  }

  public ChannelEncryption forClients(boolean enabled) {
    return enabled ? forClients : ChannelEncryption.NONE;
  }

  public Optional<ClusterTls> forCluster() {
    return forCluster;
  }

  @Override
  public void close() {
    clientThreads.shutdown();
    clusterThread.shutdown();
  }

  private ClusterTls fromFiles(PemFile authorities, Reloadable<CertifiedKey> serverKey) {
    CertifiedConnections nodes = certifiedBy(authorities);
    var trust = new NodeTrustManager(nodes);
    X509Certificate[] chain = serverKey.get().chain().toArray(X509Certificate[]::new);
    try {
      trust.checkClientTrusted(chain, "UNKNOWN");
      trust.checkServerTrusted(chain, "UNKNOWN");
    } catch (CertificateException e) {
      throw authorities.invalid(
          "does not vouch for this node's certificate as both a server's and a client's: "
              + e.getMessage());
    }
    return clusterTls(serverKey, trust, nodes);
  }

  /** A single node does not pay for the derivation. */
  private Optional<ClusterTls> fromSecret(Config config) {
    if (config.get(Settings.CLUSTER_MEMBERS).isEmpty()) {
      return Optional.empty();
    }
    return config
        .clusterSecret()
        .map(
            secret -> {
              CertifiedKey key = SecretDerivedKey.of(secret);
              X509TrustManager sameKey = ReloadingTrustManager.trusting(key.chain());
              return clusterTls(() -> key, new ReloadingTrustManager(() -> sameKey), null);
            });
  }

  private ClusterTls clusterTls(
      Supplier<CertifiedKey> key,
      ReloadingTrustManager trust,
      @Nullable CertifiedConnections nodes) {
    var keys = new ReloadingKeyManager(key);
    return new ClusterTls(
        ChannelEncryption.mutual(keys, trust, nodes, clusterThread), keys, trust, key.get().pem());
  }

  private CertifiedConnections certifiedBy(PemFile authorities) {
    var connections =
        new CertifiedConnections(
            watch(
                List.of(authorities),
                texts ->
                    ReloadingTrustManager.trusting(authorities.parseCertificates(texts.get(0)))));
    everySecond.add(connections::recheck);
    return connections;
  }

  private static void requireApart(X509TrustManager clients, X509TrustManager nodes) {
    for (X509Certificate authority : clients.getAcceptedIssuers()) {
      if (Stream.of(nodes.getAcceptedIssuers()).anyMatch(each -> vouchesFor(each, authority))) {
        throw new StartupException(
            "tls.client-ca: cluster.tls.ca vouches for %s too, so each of its clients would be a node"
                .formatted(authority.getSubjectX500Principal()));
      }
    }
  }

  private static boolean vouchesFor(X509Certificate authority, X509Certificate other) {
    try {
      other.verify(authority.getPublicKey());
      return true;
    } catch (GeneralSecurityException signedByAnother) {
      return authority.getPublicKey().equals(other.getPublicKey());
    }
  }

  private Optional<Reloadable<CertifiedKey>> certifiedKey(
      Config config, Setting<Optional<Path>> certSetting, Setting<Optional<Path>> keySetting) {
    return file(config, certSetting)
        .map(
            cert -> {
              PemFile key = file(config, keySetting).orElseThrow();
              return watch(
                  List.of(cert, key),
                  texts -> CertifiedKey.of(cert, texts.get(0), key, texts.get(1)));
            });
  }

  private <T> Reloadable<T> watch(List<PemFile> files, Function<List<String>, T> parser) {
    var value = new Reloadable<>(files, parser);
    everySecond.add(value::reload);
    return value;
  }

  private static Optional<PemFile> file(Config config, Setting<Optional<Path>> setting) {
    return config.get(setting).map(path -> new PemFile(setting.key(), path));
  }

  private static ScheduledExecutorService threads(String name, int count) {
    return Executors.newScheduledThreadPool(
        Math.max(1, count), new DefaultThreadFactory(name, true));
  }
}
