package dev.millrace.schema.protobuf;

import dev.millrace.json.JsonValue;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import org.jspecify.annotations.Nullable;

/** Protobuf's dates and times as ISO 8601. Each is a message of whole numbers, here in order. */
final class ProtobufTimes {
  private static final int MAX_NANOS = 999_999_999;
  private static final int MAX_YEAR = 9999;
  private static final long FIRST_SECOND = Instant.parse("0001-01-01T00:00:00Z").getEpochSecond();
  private static final long LAST_SECOND = Instant.parse("9999-12-31T23:59:59Z").getEpochSecond();

  /** 10,000 years. */
  private static final long MAX_DURATION_SECONDS = 315_576_000_000L;

  private ProtobufTimes() {}

  /** Null if it has no such form, like a date without a year. */
  static @Nullable String spell(WellKnownType type, long[] parts) {
    try {
      return switch (type) {
        case TIMESTAMP ->
            parts[0] < FIRST_SECOND
                    || parts[0] > LAST_SECOND
                    || parts[1] < 0
                    || parts[1] > MAX_NANOS
                ? null
                : Instant.ofEpochSecond(parts[0], parts[1]).toString();
        case DURATION -> spellDuration(parts[0], parts[1]);
        case DATE ->
            parts[0] < 1 || parts[0] > MAX_YEAR
                ? null
                : LocalDate.of((int) parts[0], (int) parts[1], (int) parts[2]).toString();
        default ->
            DateTimeFormatter.ISO_LOCAL_TIME.format(
                LocalTime.of((int) parts[0], (int) parts[1], (int) parts[2], (int) parts[3]));
      };
    } catch (DateTimeException outOfRange) {
      return null;
    }
  }

  static long[] parse(WellKnownType type, JsonValue value) {
    try {
      long[] parts = value.isString() ? partsOf(type, value.string()) : null;
      if (parts != null && spell(type, parts) != null) {
        return parts;
      }
    } catch (DateTimeException | ArithmeticException wrong) {
      // Refused below.
    }
    throw value.refuse(
        switch (type) {
          case TIMESTAMP ->
              "must be a time with a zone in the years 1 to 9999, such as 2026-01-31T13:45:00Z";
          case DURATION -> "must be a duration within 10,000 years, such as PT1H30M or 1.5s";
          case DATE -> "must be a date such as 2026-01-31";
          default -> "must be a time such as 13:45:00";
        });
  }

  private static @Nullable String spellDuration(long seconds, long nanos) {
    if (seconds < -MAX_DURATION_SECONDS
        || seconds > MAX_DURATION_SECONDS
        || Math.abs(nanos) > MAX_NANOS
        || Long.signum(seconds) * nanos < 0) {
      return null;
    }
    Duration duration = Duration.ofSeconds(seconds, nanos);
    return (duration.isNegative() ? "-" : "") + duration.abs();
  }

  private static long[] partsOf(WellKnownType type, String text) {
    switch (type) {
      case TIMESTAMP -> {
        OffsetDateTime time = OffsetDateTime.parse(text);
        return new long[] {time.toEpochSecond(), time.getNano()};
      }
      case DURATION -> {
        // Protobuf's own JSON has only the seconds.
        Duration duration = Duration.parse(text.matches("-?[\\d.]+s") ? "PT" + text : text);
        Duration length = duration.abs();
        long sign = duration.isNegative() ? -1 : 1;
        return new long[] {sign * length.toSeconds(), sign * length.toNanosPart()};
      }
      case DATE -> {
        LocalDate date = LocalDate.parse(text);
        return new long[] {date.getYear(), date.getMonthValue(), date.getDayOfMonth()};
      }
      default -> {
        LocalTime time = LocalTime.parse(text);
        return new long[] {time.getHour(), time.getMinute(), time.getSecond(), time.getNano()};
      }
    }
  }
}
