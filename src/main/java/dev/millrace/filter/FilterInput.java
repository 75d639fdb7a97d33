package dev.millrace.filter;

import dev.millrace.record.RecordContents;
import java.util.IdentityHashMap;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A record as filters see it. Its value is parsed when a filter first needs it, and kept for the
 * others.
 */
public final class FilterInput {
  private final int partition;
  private final long offset;
  private final RecordContents message;
  private @Nullable Object key;
  private @Nullable Object value;
  private @Nullable Object headers;

  /** By identity, so that a computed number never passes for one in the record. */
  private final @Nullable IdentityHashMap<Object, String> digits;

  public FilterInput(int partition, long offset, RecordContents message) {
    this(partition, offset, message, null);
  }

  /** One that remembers how its numbers were written, for a {@link ValueMapper}. */
  public static FilterInput keepingDigits(int partition, long offset, RecordContents message) {
    return new FilterInput(partition, offset, message, new IdentityHashMap<>(8));
  }

  private FilterInput(
      int partition,
      long offset,
      RecordContents message,
      @Nullable IdentityHashMap<Object, String> digits) {
    this.digits = digits;
    this.partition = partition;
    this.offset = offset;
    this.message = message;
  }

  synchronized @Nullable String digitsOf(Double number) {
    return digits == null ? null : digits.get(number);
  }

  Optional<Object> find(String variable) {
    return Optional.ofNullable(
        switch (variable) {
          case "key" -> key();
          case "value" -> value();
          case "headers" -> headers();
          case "deleted" -> message.value() == null;
          case "timestamp" -> message.timestamp();
          case "partition" -> (long) partition;
          case "offset" -> offset;
          default -> null;
        });
  }

  private synchronized Object key() {
    if (key == null) {
      key = CelValues.ofBytes(message.key());
    }
    return key;
  }

  private synchronized @Nullable Object value() {
    if (value == null) {
      value = CelValues.ofPayload(message.value(), digits);
    }
    return value;
  }

  private synchronized Object headers() {
    if (headers == null) {
      headers = CelValues.ofHeaders(message.headers());
    }
    return headers;
  }
}
