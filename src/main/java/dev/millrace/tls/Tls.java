package dev.millrace.tls;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.config.Config;
import dev.millrace.config.Setting;
import dev.millrace.config.Settings;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Function;

/** A node's certificates. With none set, it loads nothing and starts no thread. */
public final class Tls implements AutoCloseable {
  private static final long REVIEW_MS = 1000;

  private final List<Followed<?>> followed = new ArrayList<>();

  /**
   * Looks at the files and does the arithmetic of handshakes, one of which waits for each
   * connection at most. Nodes have a thread of their own, so that no flood delays a heartbeat.
   */
  private final ScheduledExecutorService clientThreads =
      threads("millrace-tls", Runtime.getRuntime().availableProcessors() / 2);

  private final ScheduledExecutorService nodeThread = threads("millrace-node-tls", 1);
  private final Encryption forClients;
  private final Optional<NodeTls> amongNodes;

  /** Blocks, and throws a {@link StartupException} that names the setting if a file is wrong. */
  public Tls(Config config) {
    Optional<Followed<Credential>> own = credential(config, Settings.TLS_CERT, Settings.TLS_KEY);
    forClients =
        own.map(files -> Encryption.of(new OwnKeys(files), null, clientThreads))
            .orElse(Encryption.NONE);
    amongNodes =
        file(config, Settings.CLUSTER_TLS_CA)
            .map(
                authorities ->
                    nodeTls(
                        authorities,
                        credential(config, Settings.CLUSTER_TLS_CERT, Settings.CLUSTER_TLS_KEY)
                            .or(() -> own)
                            .orElseThrow()));
    if (!followed.isEmpty()) {
      var unused =
          clientThreads.scheduleWithFixedDelay(
              () -> followed.forEach(Followed::review), REVIEW_MS, REVIEW_MS, MILLISECONDS);
    }
  }

  public Encryption forClients(boolean isWanted) {
    return isWanted ? forClients : Encryption.NONE;
  }

  public Optional<NodeTls> amongNodes() {
    return amongNodes;
  }

  @Override
  public void close() {
    clientThreads.shutdown();
    nodeThread.shutdown();
  }

  private NodeTls nodeTls(PemFile authorities, Followed<Credential> own) {
    var trust =
        new TrustedNodes(
            follow(
                List.of(authorities),
                texts -> TrustedNodes.trusting(authorities.certificatesIn(texts.get(0)))));
    X509Certificate[] chain = own.current().chain().toArray(X509Certificate[]::new);
    try {
      trust.checkClientTrusted(chain, "UNKNOWN");
      trust.checkServerTrusted(chain, "UNKNOWN");
    } catch (CertificateException e) {
      throw authorities.refuse(
          "does not vouch for this node's certificate as both a server's and a client's: "
              + e.getMessage());
    }
    var keys = new OwnKeys(own);
    return new NodeTls(Encryption.of(keys, trust, nodeThread), keys, trust, own.current().pem());
  }

  private Optional<Followed<Credential>> credential(
      Config config, Setting<Optional<Path>> certSetting, Setting<Optional<Path>> keySetting) {
    return file(config, certSetting)
        .map(
            cert -> {
              PemFile key = file(config, keySetting).orElseThrow();
              return follow(
                  List.of(cert, key),
                  texts -> Credential.of(cert, texts.get(0), key, texts.get(1)));
            });
  }

  private <T> Followed<T> follow(List<PemFile> files, Function<List<String>, T> maker) {
    var value = new Followed<>(files, maker);
    followed.add(value);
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
