package dev.millrace.config;

import org.jspecify.annotations.Nullable;

/**
 * One listener for Kafka's protocol.
 *
 * @param port 0 for any free port
 * @param advertised what clients are told to connect to; null for the address that was bound
 */
public record ListenerConfig(
    String name, String host, int port, @Nullable HostPort advertised, boolean tls) {
  /** The name of the listener that {@code tcp.port} describes. */
  public static final String DEFAULT_NAME = "default";

  /** The full key of this listener's field, such as {@code port}. */
  public String key(String field) {
    return name.equals(DEFAULT_NAME) ? "tcp." + field : "tcp.listeners." + name + "." + field;
  }
}
