package dev.millrace.kafka.protocol;

import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import java.util.UUID;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/** Converts our ids and errors to Kafka's. */
public final class KafkaTypes {
  public static final short NO_ERROR = 0;

  /** Messages quote users' text, and a string on the wire has at most 32,767 bytes. */
  private static final int MAX_MESSAGE_LENGTH = 2000;

  private KafkaTypes() {}

  public static Uuid toKafka(UUID id) {
    return new Uuid(id.getMostSignificantBits(), id.getLeastSignificantBits());
  }

  public static UUID fromKafka(Uuid id) {
    return new UUID(id.getMostSignificantBits(), id.getLeastSignificantBits());
  }

  /** 0 for no failure. */
  public static short code(@Nullable Throwable failure) {
    return failure == null ? NO_ERROR : BrokerException.of(failure).code().number();
  }

  /** For a request that gives its topic by name, whose client does not expect UNKNOWN_TOPIC_ID. */
  public static short codeByName(@Nullable Throwable failure) {
    short code = code(failure);
    return code == ErrorCode.UNKNOWN_TOPIC_ID.number()
        ? ErrorCode.UNKNOWN_TOPIC_OR_PARTITION.number()
        : code;
  }

  /** For an API whose older versions lack PRODUCER_FENCED. */
  public static short fencingCode(@Nullable Throwable failure, boolean supportsProducerFenced) {
    short code = code(failure);
    return code == ErrorCode.PRODUCER_FENCED.number() && !supportsProducerFenced
        ? ErrorCode.INVALID_PRODUCER_EPOCH.number()
        : code;
  }

  public static @Nullable String message(@Nullable Throwable failure) {
    if (!(failure instanceof BrokerException error)) {
      return null;
    }
    String message = error.getMessage();
    return message.substring(0, Math.min(message.length(), MAX_MESSAGE_LENGTH));
  }
}
