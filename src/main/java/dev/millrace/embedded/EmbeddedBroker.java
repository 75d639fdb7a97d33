package dev.millrace.embedded;

import dev.millrace.config.Config;
import dev.millrace.disk.TemporaryFolder;
import dev.millrace.model.StartupException;
import dev.millrace.node.Node;
import java.net.URI;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A whole broker in this JVM, on free loopback ports and in a temporary folder. Several can run at
 * once. Its methods block, so call them from a test's thread and not from an event loop.
 *
 * <pre>{@code
 * try (EmbeddedBroker broker = EmbeddedBroker.start()) {
 *   properties.put("bootstrap.servers", broker.servers());
 * }
 * }</pre>
 *
 * <p>It needs the artifact with the classifier {@code all}, which holds the server's libraries.
 */
public final class EmbeddedBroker implements AutoCloseable {
  private final Map<String, String> settings;
  private final @Nullable TemporaryFolder folder;
  private Node node;
  private boolean closed;

  private EmbeddedBroker(Map<String, String> settings, @Nullable TemporaryFolder folder) {
    this.settings = settings;
    this.folder = folder;
    node = startNode(settings);
    settings.put("tcp.port", String.valueOf(node.tcpAddresses().get(0).port()));
    settings.put("http.port", String.valueOf(node.httpAddress().port()));
  }

  /** Returns once it serves. */
  public static EmbeddedBroker start() {
    return start(Map.of());
  }

  /**
   * With settings as {@code serve --set} takes them. The environment plays no part. A {@code
   * data-dir} that is given here is kept at the end.
   *
   * @throws IllegalStateException if it cannot start, with the reason
   */
  public static EmbeddedBroker start(Map<String, String> settings) {
    Map<String, String> all = new HashMap<>(settings);
    all.putIfAbsent("tcp.port", "0");
    all.putIfAbsent("http.port", "0");
    all.putIfAbsent("event-loops", "2");
    if (all.containsKey("data-dir")) {
      return new EmbeddedBroker(all, null);
    }
    var folder = new TemporaryFolder("millrace-embedded-");
    all.put("data-dir", folder.path().toString());
    try {
      return new EmbeddedBroker(all, folder);
    } catch (RuntimeException e) {
      folder.close();
      throw e;
    }
  }

  /** Its TCP port as {@code HOST:PORT}, for the Java client or a Kafka client. */
  public synchronized String servers() {
    return node.tcpAddresses().get(0).toString();
  }

  /** Such as {@code http://127.0.0.1:40123}, for REST, WebSocket and the console. */
  public synchronized URI httpUri() {
    return URI.create("http://" + node.httpAddress());
  }

  /** Stops it and starts it again, with the same ports and data. */
  public synchronized void restart() {
    if (closed) {
      throw new IllegalStateException("The broker is closed");
    }
    node.close();
    node = startNode(settings);
  }

  /** Stops it, and removes its temporary folder. */
  @Override
  public synchronized void close() {
    closed = true;
    try {
      node.close();
    } finally {
      if (folder != null) {
        folder.close();
      }
    }
  }

  private static Node startNode(Map<String, String> settings) {
    try {
      // Before anything starts that a missing class would leave running.
      Class.forName("io.micrometer.prometheusmetrics.PrometheusConfig");
      return Node.start(Config.of(settings), () -> false);
    } catch (StartupException e) {
      throw new IllegalStateException(e.getMessage(), e);
    } catch (ClassNotFoundException | NoClassDefFoundError e) {
      throw new IllegalStateException(
          "The embedded broker needs dev.millrace:millrace with the classifier 'all'", e);
    }
  }
}
