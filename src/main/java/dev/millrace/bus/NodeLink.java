package dev.millrace.bus;

import io.vertx.core.Context;

/**
 * Carries messages to another node's {@link MessageRouter#deliver}. It may lose them, and never
 * blocks.
 */
public interface NodeLink {
  /** Called on the event loop of {@code from}. */
  void send(Context from, int node, byte[] message);
}
