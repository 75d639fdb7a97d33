package dev.millrace.embedded.internal;

import java.util.Map;

/** A node as it is seen from another class loader, so in the JDK's types alone. */
public interface NodeHandle {
  /** Blocks until it serves, or throws an {@link IllegalStateException} with the reason. */
  void start(Map<String, String> settings);

  /** Stops it, and starts it on the ports that it had. */
  void restart();

  String tcpAddress();

  String httpAddress();

  void stop();
}
