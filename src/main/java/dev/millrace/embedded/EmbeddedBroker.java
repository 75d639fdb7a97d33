package dev.millrace.embedded;

import dev.millrace.disk.TemporaryFolder;
import dev.millrace.embedded.internal.BrokerClassLoader;
import dev.millrace.embedded.internal.NodeHandle;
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
 * <p>It needs the artifact with the classifier {@code embedded}, which holds the server's
 * libraries.
 */
public final class EmbeddedBroker implements AutoCloseable {
  private final NodeHandle node = BrokerClassLoader.newNode();
  private final @Nullable TemporaryFolder folder;
  private boolean closed;

  private EmbeddedBroker(Map<String, String> settings, @Nullable TemporaryFolder folder) {
    this.folder = folder;
    node.start(settings);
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
    return node.tcpAddress();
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
    node.restart();
  }

  /** Stops it, and removes its temporary folder. */
  @Override
  public synchronized void close() {
    closed = true;
    try {
      node.stop();
    } finally {
      if (folder != null) {
        folder.close();
      }
    }
  }
}
