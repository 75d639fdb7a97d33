package dev.millrace.bus;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.bus.Envelope.Call;
import dev.millrace.bus.Envelope.EncodedCall;
import dev.millrace.bus.Envelope.EncodedResponse;
import dev.millrace.bus.Envelope.ErrorResponse;
import dev.millrace.bus.Envelope.Message;
import dev.millrace.bus.Envelope.Response;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.MemoryPayload;
import dev.millrace.model.Payload;
import dev.millrace.model.WireId;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufOutputStream;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of an envelope between nodes: a small head, and after it the payloads that its messages
 * attach. Each message has its own lengths, so one that cannot be decoded does not affect the
 * others.
 *
 * <pre>
 * envelope: version (1), receiving verticle, sending node (4), sending verticle, transport (1),
 *           length of the messages (4), message..., each message's attached bytes
 * verticle: length (1), name in UTF-8
 * message:  kind (1), correlation id (8), type (2), attached length (4), body length (4), body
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

  private WireFormat() {}

  /** The result takes over the reference-counted buffers in the envelope. */
  public static EncodedEnvelope encode(String toVerticle, Envelope envelope) {
    ByteBuf head = Unpooled.buffer().writeByte(VERSION);
    writeVerticle(toVerticle, head);
    writeVerticle(envelope.from().verticle(), head.writeInt(envelope.from().node()));
    int messagesAt = head.writeByte(WireIds.of(envelope.transport())).writeInt(0).writerIndex();
    List<Payload> payloads = new ArrayList<>();
    try {
      for (Message message : envelope.messages()) {
        payloads.addAll(
            envelope.transport() == Transport.BUS && message instanceof Response
                ? writeAndLoad(message, head)
                : write(message, head));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    setLengthBefore(messagesAt, head);
    return new EncodedEnvelope(head, payloads);
  }

  /** The name of the verticle that the envelope is for. */
  static String receiverOf(ByteBuf envelope) throws IOException {
    try {
      return readReceiver(envelope.slice());
    } catch (IndexOutOfBoundsException e) {
      throw truncated(e);
    }
  }

  /**
   * Calls and responses stay encoded. Their attached bytes are views of {@code envelope}, which the
   * caller holds until they have been decoded.
   */
  public static Envelope decode(ByteBuf envelope) throws IOException {
    ByteBuf in = envelope.slice();
    try {
      readReceiver(in);
      var from = new Address(in.readInt(), readVerticle(in));
      int transportId = in.readByte();
      Transport transport =
          WireIds.constant(Transport.class, transportId)
              .orElseThrow(() -> new IOException("transport " + transportId + " is unknown"));
      ByteBuf encoded = slice(in, in.readInt());
      List<Message> messages = new ArrayList<>();
      while (encoded.isReadable()) {
        Message message = readMessage(encoded, in);
        if (message != null) {
          messages.add(message);
        }
      }
      return new Envelope(from, transport, messages);
    } catch (IndexOutOfBoundsException e) {
      throw truncated(e);
    }
  }

  /**
   * The event bus sends from memory. A response's records are read from their file here, where that
   * can fail for it alone.
   */
  private static List<Payload> writeAndLoad(Message response, ByteBuf head) throws IOException {
    int start = head.writerIndex();
    List<Payload> payloads = write(response, head);
    for (int i = 0; i < payloads.size(); i++) {
      try {
        payloads.set(i, MemoryPayload.load(payloads.get(i)));
      } catch (IOException | BrokerException e) {
        payloads.remove(i);
        payloads.forEach(Payload::release);
        ErrorCode code =
            e instanceof BrokerException error ? error.code() : ErrorCode.KAFKA_STORAGE_ERROR;
        String reason = "The answer could not be sent: " + e.getMessage();
        return write(
            new ErrorResponse(response.correlationId(), code, reason), head.writerIndex(start));
      }
    }
    return payloads;
  }

  /** Returns the payloads to attach. */
  private static List<Payload> write(Message message, ByteBuf head) throws IOException {
    List<Payload> payloads = new ArrayList<>();
    var body = new ByteBufOutputStream(head);
    int bodyAt;
    if (message instanceof Call call) {
      bodyAt = writeHeader(CALL, message, WireIds.of(call.request().getClass()), head);
      WireCodec.write(call.request(), body, payloads);
    } else if (message instanceof Response response) {
      bodyAt = writeHeader(RESPONSE, message, WireIds.of(response.requestType()), head);
      WireCodec.writeResponse(response.requestType(), response.value(), body, payloads);
    } else if (message instanceof ErrorResponse error) {
      bodyAt = writeHeader(ERROR, message, WireIds.of(error.code()), head);
      head.writeCharSequence(error.message(), UTF_8);
    } else {
      throw new IllegalArgumentException("A message from another node is never forwarded");
    }
    int attachedBytes = 0;
    for (Payload payload : payloads) {
      attachedBytes = Math.addExact(attachedBytes, payload.size());
    }
    head.setInt(bodyAt - 2 * Integer.BYTES, attachedBytes);
    setLengthBefore(bodyAt, head);
    return payloads;
  }

  /** Leaves the two lengths at zero, and returns where the body starts. */
  private static int writeHeader(byte kind, Message message, int type, ByteBuf head) {
    head.writeByte(kind).writeLong(message.correlationId()).writeShort(type);
    return head.writeInt(0).writeInt(0).writerIndex();
  }

  private static void setLengthBefore(int start, ByteBuf head) {
    head.setInt(start - Integer.BYTES, head.writerIndex() - start);
  }

  private static void writeVerticle(String name, ByteBuf head) {
    head.writeByte(ByteBufUtil.utf8Bytes(name)).writeCharSequence(name, UTF_8);
  }

  /** Returns null for a kind of message that this release does not know. */
  private static @Nullable Message readMessage(ByteBuf in, ByteBuf allAttached) {
    byte kind = in.readByte();
    long correlationId = in.readLong();
    int type = in.readShort();
    ByteBuf attached = slice(allAttached, in.readInt());
    ByteBuffer body = ByteBuffer.wrap(ByteBufUtil.getBytes(slice(in, in.readInt())));
    return switch (kind) {
      case CALL -> new EncodedCall(correlationId, type, body, attached);
      case RESPONSE -> new EncodedResponse(correlationId, body, attached);
      case ERROR ->
          new ErrorResponse(
              correlationId,
              WireIds.constant(ErrorCode.class, type).orElse(ErrorCode.UNKNOWN_SERVER_ERROR),
              UTF_8.decode(body).toString());
      default -> null;
    };
  }

  private static String readReceiver(ByteBuf in) throws IOException {
    byte version = in.readByte();
    if (version != VERSION) {
      throw new IOException("it has version " + version + ", not " + VERSION);
    }
    return readVerticle(in);
  }

  private static String readVerticle(ByteBuf in) {
    return slice(in, in.readUnsignedByte()).toString(UTF_8);
  }

  private static ByteBuf slice(ByteBuf in, int length) {
    if (length < 0 || length > in.readableBytes()) {
      throw new IndexOutOfBoundsException(length);
    }
    return length == 0 ? Unpooled.EMPTY_BUFFER : in.readSlice(length);
  }

  private static IOException truncated(IndexOutOfBoundsException cause) {
    return new IOException("it is truncated", cause);
  }
}
