package dev.millrace.embedded.internal;

import dev.millrace.config.Config;
import dev.millrace.model.StartupException;
import dev.millrace.node.Node;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The broker's side of {@link NodeHandle}. Only {@link BrokerClassLoader} makes one. */
public final class HostedNode implements NodeHandle {
  private final Map<String, String> settings = new HashMap<>();
  private @Nullable Node node;

  @Override
  public void start(Map<String, String> given) {
    MicrometerLogFilter.install();
    settings.putAll(given);
    withOwnLoader(this::startNode);
    settings.put("tcp.port", String.valueOf(node().tcpAddresses().get(0).port()));
    settings.put("http.port", String.valueOf(node().httpAddress().port()));
  }

  @Override
  public void restart() {
    stop();
    withOwnLoader(this::startNode);
  }

  @Override
  public String tcpAddress() {
    return node().tcpAddresses().get(0).toString();
  }

  @Override
  public String httpAddress() {
    return node().httpAddress().toString();
  }

  @Override
  public void stop() {
    withOwnLoader(node()::close);
  }

  private void startNode() {
    try {
      node = Node.start(Config.of(settings), () -> false);
    } catch (StartupException e) {
      throw new IllegalStateException(e.getMessage(), e);
    }
  }

  private Node node() {
    return Objects.requireNonNull(node);
  }

  /** Libraries find their services through the thread's loader, and new threads inherit it. */
  private static void withOwnLoader(Runnable work) {
    Thread thread = Thread.currentThread();
    ClassLoader previous = thread.getContextClassLoader();
    thread.setContextClassLoader(HostedNode.class.getClassLoader());
    try {
      work.run();
    } finally {
      thread.setContextClassLoader(previous);
    }
  }
}
