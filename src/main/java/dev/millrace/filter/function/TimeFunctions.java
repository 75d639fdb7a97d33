package dev.millrace.filter.function;

import static dev.millrace.filter.function.Overload.binary;
import static dev.millrace.filter.function.Overload.unary;
import static dev.millrace.filter.value.Type.DURATION;
import static dev.millrace.filter.value.Type.NUMBER;
import static dev.millrace.filter.value.Type.STRING;
import static dev.millrace.filter.value.Type.TIMESTAMP;

import dev.millrace.filter.value.ExactNumber;
import dev.millrace.filter.value.Failure;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.threeten.extra.AmountFormats;

/** The operators and methods of times and durations. */
final class TimeFunctions {
  private static final int NANO_DIGITS = 9;
  private static final ExactNumber NANOS_PER_SECOND = ExactNumber.of(1_000_000_000);

  /** The years 1 to 9999. */
  private static final long MIN_SECONDS = -62_135_596_800L;

  private static final long MAX_SECONDS = 253_402_300_799L;

  /** No duration is near as long, and parsing one takes time for each part. */
  private static final int MAX_DURATION_CHARS = 200;

  private TimeFunctions() {}

  static Stream<Overload> additions() {
    return Stream.of(
        binary(TIMESTAMP, DURATION, TIMESTAMP, (Instant a, Duration b) -> inRange(a.plus(b))),
        binary(DURATION, TIMESTAMP, TIMESTAMP, (Duration a, Instant b) -> inRange(b.plus(a))),
        binary(DURATION, DURATION, DURATION, (Duration a, Duration b) -> a.plus(b)));
  }

  static Stream<Overload> subtractions() {
    return Stream.of(
        binary(TIMESTAMP, TIMESTAMP, DURATION, (Instant a, Instant b) -> Duration.between(b, a)),
        binary(TIMESTAMP, DURATION, TIMESTAMP, (Instant a, Duration b) -> inRange(a.minus(b))),
        binary(DURATION, DURATION, DURATION, (Duration a, Duration b) -> a.minus(b)));
  }

  /** Empty if there is no such method. CEL counts months and days from 0, except in getDate. */
  static List<Overload> accessor(String name) {
    return switch (name) {
      case "getFullYear" -> part(ZonedDateTime::getYear, null);
      case "getMonth" -> part(time -> time.getMonthValue() - 1, null);
      case "getDayOfYear" -> part(time -> time.getDayOfYear() - 1, null);
      case "getDayOfMonth" -> part(time -> time.getDayOfMonth() - 1, null);
      case "getDate" -> part(ZonedDateTime::getDayOfMonth, null);
      case "getDayOfWeek" -> part(time -> time.getDayOfWeek().getValue() % 7, null);
      case "getHours" -> part(ZonedDateTime::getHour, Duration::toHours);
      case "getMinutes" -> part(ZonedDateTime::getMinute, Duration::toMinutes);
      case "getSeconds" -> part(ZonedDateTime::getSecond, span -> span.toMillis() / 1000);
      case "getMilliseconds" ->
          part(time -> time.getNano() / 1_000_000, span -> span.toMillis() % 1000);
      default -> List.of();
    };
  }

  static Object parseTime(String text) {
    try {
      return inRange(OffsetDateTime.parse(text).toInstant());
    } catch (DateTimeParseException wrong) {
      return Failure.of(Conversions.shown(text) + " is not a time such as 2025-01-31T12:00:00Z");
    }
  }

  static Object ofEpochSeconds(ExactNumber seconds) {
    ExactNumber whole = seconds.truncated();
    ExactNumber nanos = seconds.minus(whole).times(NANOS_PER_SECOND).truncated();
    return inRange(
        Instant.ofEpochSecond(whole.toDecimal().longValueExact(), nanos.toDecimal().longValue()));
  }

  static Object parseDuration(String text) {
    try {
      if (text.length() <= MAX_DURATION_CHARS) {
        return AmountFormats.parseUnitBasedDuration(text);
      }
    } catch (DateTimeParseException wrong) {
      // Reported below.
    }
    return Failure.of(Conversions.shown(text) + " is not a duration such as 1h30m");
  }

  /** In seconds, with 0, 3, 6 or 9 decimals. */
  static String format(Duration span) {
    BigDecimal seconds =
        BigDecimal.valueOf(span.getSeconds()).add(BigDecimal.valueOf(span.getNano(), NANO_DIGITS));
    int decimals = Math.max(0, seconds.stripTrailingZeros().scale());
    return seconds.setScale((decimals + 2) / 3 * 3, RoundingMode.UNNECESSARY).toPlainString() + "s";
  }

  private static List<Overload> part(
      ToLongFunction<ZonedDateTime> ofTime, @Nullable ToLongFunction<Duration> ofDuration) {
    BiFunction<Instant, ZoneId, Object> inZone =
        (time, zone) -> ExactNumber.of(ofTime.applyAsLong(time.atZone(zone)));
    List<Overload> overloads = new ArrayList<>();
    overloads.add(unary(TIMESTAMP, NUMBER, (Instant time) -> inZone.apply(time, ZoneOffset.UTC)));
    overloads.add(
        binary(
            TIMESTAMP,
            STRING,
            NUMBER,
            (Instant time, String zone) -> inZone.apply(time, zoneOf(zone))));
    if (ofDuration != null) {
      overloads.add(
          unary(DURATION, NUMBER, (Duration span) -> ExactNumber.of(ofDuration.applyAsLong(span))));
    }
    return overloads;
  }

  /** CEL also takes an offset without its sign, or with one digit for its hours. */
  private static ZoneId zoneOf(String name) {
    int colon = name.indexOf(':');
    if (colon < 1 || colon > 3) {
      return ZoneId.of(name);
    }
    int hours = Integer.parseInt(name, 0, colon, 10);
    int minutes = Integer.parseInt(name, colon + 1, name.length(), 10);
    return ZoneOffset.ofHoursMinutes(hours, name.startsWith("-") ? -minutes : minutes);
  }

  private static Object inRange(Instant time) {
    return time.getEpochSecond() >= MIN_SECONDS && time.getEpochSecond() <= MAX_SECONDS
        ? time
        : Failure.of("a time must be in the years 1 to 9999; timestamp() takes seconds");
  }
}
