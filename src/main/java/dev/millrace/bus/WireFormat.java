package dev.millrace.bus;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.bus.Envelope.Call;
import dev.millrace.bus.Envelope.EncodedCall;
import dev.millrace.bus.Envelope.EncodedResponse;
import dev.millrace.bus.Envelope.ErrorResponse;
import dev.millrace.bus.Envelope.Message;
import dev.millrace.bus.Envelope.Response;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.WireId;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of an envelope between nodes. Each message has its own length, so one that cannot be
 * decoded does not affect the others.
 *
 * <pre>
 * envelope: version (1), receiving verticle, sending node (4), sending verticle, transport (1),
 *           message...
 * verticle: length (1), name in UTF-8
 * message:  kind (1), correlation id (8), type (2), length (4), body
 *
 * kind        type                        body
 * 0 call      the request's id            the request, by {@link WireCodec}
 * 1 response  the request's id            the response, by {@link WireCodec}
 * 2 error     the error code's id         the message in UTF-8
 * </pre>
 *
 * The ids are {@link WireId}s.
 */
public final class WireFormat {
  public static final byte VERSION = 2;
  private static final byte CALL = 0;
  private static final byte RESPONSE = 1;
  private static final byte ERROR = 2;
  private static final int MESSAGE_HEADER_BYTES = 1 + 8 + 2 + 4;

  private WireFormat() {}

  /** Releases the reference-counted buffers in the envelope. */
  public static byte[] encode(String toVerticle, Envelope envelope) {
    byte[] to = toVerticle.getBytes(UTF_8);
    byte[] from = envelope.from().verticle().getBytes(UTF_8);
    var out = new GatheringOutputStream();
    out.reserve(1 + 1 + to.length + 4 + 1 + from.length + 1)
        .put(VERSION)
        .put((byte) to.length)
        .put(to)
        .putInt(envelope.from().node())
        .put((byte) from.length)
        .put(from)
        .put((byte) WireIds.of(envelope.transport()));
    try {
      for (Message message : envelope.messages()) {
        writeOrReplaceWithError(message, out);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return out.toByteArray();
  }

  /** The name of the verticle that the envelope is for. */
  static String receiverOf(byte[] envelope) throws IOException {
    try {
      return readReceiver(ByteBuffer.wrap(envelope));
    } catch (BufferUnderflowException e) {
      throw truncated(e);
    }
  }

  /** Calls and responses stay encoded, as views of {@code envelope}. */
  public static Envelope decode(byte[] envelope) throws IOException {
    ByteBuffer in = ByteBuffer.wrap(envelope);
    try {
      readReceiver(in);
      var from = new Address(in.getInt(), readVerticle(in));
      int transportId = in.get();
      Transport transport =
          WireIds.constant(Transport.class, transportId)
              .orElseThrow(() -> new IOException("transport " + transportId + " is unknown"));
      List<Message> messages = new ArrayList<>();
      while (in.hasRemaining()) {
        Message message = readMessage(in);
        if (message != null) {
          messages.add(message);
        }
      }
      return new Envelope(from, transport, messages);
    } catch (BufferUnderflowException e) {
      throw truncated(e);
    }
  }

  /** A response's records are read from their file only now, which can fail for it alone. */
  private static void writeOrReplaceWithError(Message message, GatheringOutputStream out)
      throws IOException {
    int mark = out.mark();
    try {
      write(message, out);
    } catch (IOException e) {
      if (!(message instanceof Response)) {
        throw e;
      }
      out.rewindTo(mark);
      String reason = "The answer could not be sent: " + e.getMessage();
      write(new ErrorResponse(message.correlationId(), ErrorCode.KAFKA_STORAGE_ERROR, reason), out);
    }
  }

  private static void write(Message message, GatheringOutputStream out) throws IOException {
    ByteBuffer header = out.reserve(MESSAGE_HEADER_BYTES);
    int bodyStart = out.mark();
    byte kind;
    int type;
    if (message instanceof Call call) {
      kind = CALL;
      type = WireIds.of(call.request().getClass());
      WireCodec.write(call.request(), out);
    } else if (message instanceof Response response) {
      kind = RESPONSE;
      type = WireIds.of(response.requestType());
      WireCodec.writeResponse(response.requestType(), response.value(), out);
    } else if (message instanceof ErrorResponse error) {
      kind = ERROR;
      type = WireIds.of(error.code());
      out.write(error.message().getBytes(UTF_8));
    } else {
      throw new IllegalArgumentException("A message from another node is never forwarded");
    }
    header.put(kind).putLong(message.correlationId()).putShort((short) type);
    header.putInt(out.sizeSince(bodyStart));
  }

  /** Returns null for a kind of message that this release does not know. */
  private static @Nullable Message readMessage(ByteBuffer in) {
    byte kind = in.get();
    long correlationId = in.getLong();
    int type = in.getShort();
    ByteBuffer body = slice(in, in.getInt());
    return switch (kind) {
      case CALL -> new EncodedCall(correlationId, type, body);
      case RESPONSE -> new EncodedResponse(correlationId, body);
      case ERROR ->
          new ErrorResponse(
              correlationId,
              WireIds.constant(ErrorCode.class, type).orElse(ErrorCode.UNKNOWN_SERVER_ERROR),
              text(body));
      default -> null;
    };
  }

  private static String readReceiver(ByteBuffer in) throws IOException {
    byte version = in.get();
    if (version != VERSION) {
      throw new IOException("it has version " + version + ", not " + VERSION);
    }
    return readVerticle(in);
  }

  private static String readVerticle(ByteBuffer in) {
    return text(slice(in, Byte.toUnsignedInt(in.get())));
  }

  private static ByteBuffer slice(ByteBuffer in, int length) {
    if (length < 0 || length > in.remaining()) {
      throw new BufferUnderflowException();
    }
    ByteBuffer slice = in.slice(in.position(), length);
    in.position(in.position() + length);
    return slice;
  }

  private static String text(ByteBuffer bytes) {
    return UTF_8.decode(bytes).toString();
  }

  private static IOException truncated(BufferUnderflowException cause) {
    return new IOException("it is truncated", cause);
  }
}
