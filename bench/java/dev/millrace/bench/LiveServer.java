package dev.millrace.bench;

import java.io.IOException;

/** A server that sends published records on to WebSockets. */
interface LiveServer extends AutoCloseable {
  /** The name of every subscriber, where all get the same records. */
  String EVERYONE = "";

  /** Opens a socket that gets the records for this user. */
  WebSocket subscribe(String user) throws IOException;

  void publish(String user, byte[] value) throws IOException;

  @Override
  void close() throws IOException;
}
