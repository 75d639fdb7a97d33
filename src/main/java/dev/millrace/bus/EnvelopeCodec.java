package dev.millrace.bus;

import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.eventbus.MessageCodec;

/** Hands envelopes over as they are within a JVM, and in {@link WireFormat} between JVMs. */
public final class EnvelopeCodec implements MessageCodec<Envelope, Envelope> {
  private final boolean alwaysEncode;

  private EnvelopeCodec(boolean alwaysEncode) {
    this.alwaysEncode = alwaysEncode;
  }

  /** With {@code alwaysEncode}, local messages are encoded too, which shows that all can be. */
  public static void install(Vertx vertx, boolean alwaysEncode) {
    vertx.eventBus().registerDefaultCodec(Envelope.class, new EnvelopeCodec(alwaysEncode));
  }

  @Override
  public void encodeToWire(Buffer buffer, Envelope envelope) {
    byte[] bytes = WireFormat.encode(envelope);
    buffer.appendInt(bytes.length).appendBytes(bytes);
  }

  @Override
  public Envelope decodeFromWire(int position, Buffer buffer) {
    int start = position + Integer.BYTES;
    return WireFormat.decode(buffer.getBytes(start, start + buffer.getInt(position)));
  }

  @Override
  public Envelope transform(Envelope envelope) {
    return alwaysEncode ? WireFormat.decode(WireFormat.encode(envelope)) : envelope;
  }

  @Override
  public String name() {
    return "millrace";
  }

  @Override
  public byte systemCodecID() {
    return -1;
  }
}
