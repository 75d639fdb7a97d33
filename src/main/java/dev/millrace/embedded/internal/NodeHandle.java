package dev.millrace.embedded.internal;

import java.util.Map;

/** A node as seen from another class loader, which is why it uses only the JDK's types. */
public interface NodeHandle {
  /** Blocks until it serves, or throws an {@link IllegalStateException} with the reason. */
  void start(Map<String, String> settings);

  /** Stops it, and starts it on the ports that it had. */
  void restart();

  String tcpAddress();

  String httpAddress();

  void stop();
}
