package dev.millrace.cluster.peer;

import dev.millrace.bus.WireCodec;
import dev.millrace.cluster.peer.Handshake.Versions;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of a handshake and of its response. The header and the response must stay as they are
 * in every protocol version, so that any two releases can tell each other why they cannot talk.
 *
 * <pre>
 * request:  "MLRC", sender's node (4), oldest protocol version (2), newest (2),
 *           {@link Handshake.Addressed} by {@link WireCodec}
 * response: {@link HandshakeResponse} by {@link WireCodec}
 * </pre>
 */
final class HandshakeCodec {
  private static final int MAGIC = 0x4d4c5243;
  private static final int HEADER_BYTES = 4 + 4 + 2 + 2;

  record Header(int node, Versions protocols) {}

  private HandshakeCodec() {}

  static byte[] encode(Handshake.Addressed request) {
    byte[] body = WireCodec.encode(request);
    Versions protocols = request.from().protocols();
    return ByteBuffer.allocate(HEADER_BYTES + body.length)
        .putInt(MAGIC)
        .putInt(request.from().node().id())
        .putShort((short) protocols.oldest())
        .putShort((short) protocols.newest())
        .put(body)
        .array();
  }

  static byte[] encode(HandshakeResponse response) {
    return WireCodec.encode(response);
  }

  /** Returns null if the frame does not start with a header. */
  static @Nullable Header decodeHeader(byte[] frame) {
    ByteBuffer in = ByteBuffer.wrap(frame);
    return frame.length < HEADER_BYTES || in.getInt() != MAGIC
        ? null
        : new Header(in.getInt(), new Versions(in.getShort(), in.getShort()));
  }

  static Handshake.Addressed decodeRequest(byte[] frame) throws IOException {
    if (decodeHeader(frame) == null) {
      throw new IOException("The first frame is not a handshake");
    }
    return WireCodec.decode(
        ByteBuffer.wrap(frame).position(HEADER_BYTES), Handshake.Addressed.class);
  }

  static HandshakeResponse decodeResponse(byte[] frame) throws IOException {
    return WireCodec.decode(ByteBuffer.wrap(frame), HandshakeResponse.class);
  }
}
