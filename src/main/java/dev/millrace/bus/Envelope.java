package dev.millrace.bus;

import dev.millrace.model.ErrorCode;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Everything that one verticle had to say to another in one loop turn: one bus message. */
public record Envelope(Address from, Transport transport, List<Message> messages) {
  public sealed interface Message {
    /** Chosen by the asker. */
    long id();
  }

  public record Call(long id, Request<?> request) implements Message {}

  /** The request's type tells a decoder what type the value has. */
  public record Response(long id, Class<?> requestType, @Nullable Object value)
      implements Message {}

  public record ErrorResponse(long id, ErrorCode code, String message) implements Message {}
}
