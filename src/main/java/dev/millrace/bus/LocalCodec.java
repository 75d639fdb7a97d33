package dev.millrace.bus;

import io.vertx.core.buffer.Buffer;
import io.vertx.core.eventbus.MessageCodec;

/** Passes an object to a verticle of this JVM by reference. Vert.x's own codecs copy. */
final class LocalCodec implements MessageCodec<Object, Object> {
  static final String NAME = "millrace-local";

  @Override
  public Object transform(Object message) {
    return message;
  }

  @Override
  public void encodeToWire(Buffer buffer, Object message) {
    throw new UnsupportedOperationException("Messages for other nodes are encoded before sending");
  }

  @Override
  public Object decodeFromWire(int position, Buffer buffer) {
    throw new UnsupportedOperationException(
        "Messages from other nodes are decoded by the receiver");
  }

  @Override
  public String name() {
    return NAME;
  }

  @Override
  public byte systemCodecID() {
    return -1;
  }
}
