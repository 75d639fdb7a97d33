package dev.millrace.cluster.peer;

import dev.millrace.model.RateLimitedLog;
import dev.millrace.tls.ChannelEncryption;
import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.CorruptedFrameException;
import io.netty.handler.codec.LengthFieldBasedFrameDecoder;
import java.nio.ByteOrder;
import org.slf4j.LoggerFactory;

/** Splits a connection into frames: a length (4), and that many bytes. */
final class PeerFrameDecoder extends LengthFieldBasedFrameDecoder {
  private static final RateLimitedLog WARNINGS =
      new RateLimitedLog(LoggerFactory.getLogger(PeerFrameDecoder.class));

  private static final int MAX_HANDSHAKE_BYTES = 64 << 10;

  /** Above the largest request that any node can be set to take from a client. */
  private static final int MAX_MESSAGE_BYTES = (1 << 30) + (64 << 20);

  private int maxBytes = MAX_HANDSHAKE_BYTES;

  PeerFrameDecoder() {
    super(Integer.MAX_VALUE, 0, Integer.BYTES, 0, Integer.BYTES);
    // The default copies a large frame again each time that it outgrows its buffer.
    setCumulator(COMPOSITE_CUMULATOR);
  }

  /** Until the caller is accepted, it cannot make this node buffer more than a handshake. */
  void allowLargeFrames() {
    maxBytes = MAX_MESSAGE_BYTES;
  }

  @Override
  protected long getUnadjustedFrameLength(ByteBuf in, int offset, int width, ByteOrder order) {
    int length = in.getInt(offset);
    if (length >= 1 && length <= maxBytes) {
      return length;
    }
    if (ChannelEncryption.isHandshake(length)) {
      WARNINGS.warn("Another node uses TLS, and this one has no cluster.tls.ca");
    }
    throw new CorruptedFrameException(
        "A frame of " + length + " bytes is not from a Millrace node");
  }
}
