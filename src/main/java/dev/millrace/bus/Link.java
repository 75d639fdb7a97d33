package dev.millrace.bus;

import io.vertx.core.Context;

/** Carries messages to another node's {@link Post#deliver}. It may lose them, and never blocks. */
public interface Link {
  /** Called on the event loop of {@code from}. */
  void send(Context from, int node, byte[] message);
}
