package dev.millrace.bus;

import dev.millrace.model.ErrorCode;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Everything that one verticle had to say to another in one loop turn: one bus message. */
public record Envelope(Address from, Lane lane, List<Letter> letters) {
  public sealed interface Letter {
    /** Chosen by the asker. */
    long id();
  }

  public record Question(long id, Request<?> request) implements Letter {}

  /** The request's type tells a decoder what type the value has. */
  public record Answer(long id, Class<?> requestType, @Nullable Object value) implements Letter {}

  public record Refused(long id, ErrorCode code, String message) implements Letter {}
}
