package dev.millrace.bus;

import dev.millrace.model.ErrorCode;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** All the messages from one verticle to another in one loop turn, sent as one. */
public record Envelope(Address from, Transport transport, List<Message> messages) {
  /** The correlation id of a call that gets no response. */
  public static final long ONE_WAY = -1;

  public sealed interface Message {
    /** Chosen by the caller, and repeated in the response. */
    long correlationId();
  }

  public record Call(long correlationId, Request<?> request) implements Message {}

  /** The request's type tells the encoder what type the value has. */
  public record Response(long correlationId, Class<?> requestType, @Nullable Object value)
      implements Message {}

  public record ErrorResponse(long correlationId, ErrorCode code, String message)
      implements Message {}

  /** A call from another node. The endpoint decodes it, since only that knows what it serves. */
  public record EncodedCall(long correlationId, int requestId, ByteBuffer body, ByteBuf attached)
      implements Message {}

  /** A response from another node. The endpoint decodes it, if it still waits for it. */
  public record EncodedResponse(long correlationId, ByteBuffer body, ByteBuf attached)
      implements Message {}
}
