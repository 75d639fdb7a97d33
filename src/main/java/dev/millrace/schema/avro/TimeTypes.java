package dev.millrace.schema.avro;

import static java.time.temporal.ChronoUnit.DAYS;
import static java.time.temporal.ChronoUnit.MICROS;
import static java.time.temporal.ChronoUnit.MILLIS;
import static java.time.temporal.ChronoUnit.NANOS;
import static java.util.Map.entry;

import dev.millrace.json.JsonValue;
import dev.millrace.schema.Scalars;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.function.Function;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Dates and times, which Avro counts from 1970 or from midnight, as ISO 8601. */
final class TimeTypes {
  private enum Kind {
    DATE("a date such as 2026-01-31", text -> LocalDate.parse(text).atStartOfDay()),
    TIME("a time such as 13:45:00", text -> LocalTime.parse(text).atDate(LocalDate.EPOCH)),
    LOCAL("a time without a zone, such as 2026-01-31T13:45:00", LocalDateTime::parse),
    INSTANT(
        "a time with a zone, such as 2026-01-31T13:45:00Z",
        text -> OffsetDateTime.parse(text).withOffsetSameInstant(ZoneOffset.UTC).toLocalDateTime());

    final String expected;

    @SuppressWarnings("ImmutableEnumChecker") // It has no state.
    final Function<String, LocalDateTime> parser;

    Kind(String expected, Function<String, LocalDateTime> parser) {
      this.expected = expected;
      this.parser = parser;
    }
  }

  private record TimeType(Kind kind, ChronoUnit unit) {}

  /** Avro's names, and those that Debezium gives in {@code connect.name} instead. */
  private static final Map<String, TimeType> BY_NAME =
      Map.ofEntries(
          entry("date", new TimeType(Kind.DATE, DAYS)),
          entry("time-millis", new TimeType(Kind.TIME, MILLIS)),
          entry("time-micros", new TimeType(Kind.TIME, MICROS)),
          entry("timestamp-millis", new TimeType(Kind.INSTANT, MILLIS)),
          entry("timestamp-micros", new TimeType(Kind.INSTANT, MICROS)),
          entry("timestamp-nanos", new TimeType(Kind.INSTANT, NANOS)),
          entry("local-timestamp-millis", new TimeType(Kind.LOCAL, MILLIS)),
          entry("local-timestamp-micros", new TimeType(Kind.LOCAL, MICROS)),
          entry("local-timestamp-nanos", new TimeType(Kind.LOCAL, NANOS)),
          entry("io.debezium.time.Date", new TimeType(Kind.DATE, DAYS)),
          entry("io.debezium.time.Time", new TimeType(Kind.TIME, MILLIS)),
          entry("io.debezium.time.MicroTime", new TimeType(Kind.TIME, MICROS)),
          entry("io.debezium.time.NanoTime", new TimeType(Kind.TIME, NANOS)),
          entry("io.debezium.time.Timestamp", new TimeType(Kind.LOCAL, MILLIS)),
          entry("io.debezium.time.MicroTimestamp", new TimeType(Kind.LOCAL, MICROS)),
          entry("io.debezium.time.NanoTimestamp", new TimeType(Kind.LOCAL, NANOS)));

  private TimeTypes() {}

  static @Nullable AvroType of(Schema schema) {
    boolean isInt = schema.getType() == Schema.Type.INT;
    String name =
        schema.getLogicalType() == null
            ? schema.getProp("connect.name")
            : schema.getLogicalType().getName();
    TimeType type = name == null ? null : BY_NAME.get(name);
    if (type == null || !(isInt || schema.getType() == Schema.Type.LONG)) {
      return null;
    }
    long max = isInt ? Integer.MAX_VALUE : Long.MAX_VALUE;
    return new AvroType(
        in -> in.json.string(spell(type, isInt ? in.binary.readInt() : in.binary.readLong())),
        (value, out) -> out.binary.writeLong(count(type, value, max)));
  }

  private static String spell(TimeType type, long count) {
    if (type.kind() == Kind.DATE) {
      return LocalDate.ofEpochDay(count).toString();
    }
    Instant instant = Instant.EPOCH.plus(count, type.unit());
    if (type.kind() == Kind.INSTANT) {
      return instant.toString();
    }
    LocalDateTime local = LocalDateTime.ofInstant(instant, ZoneOffset.UTC);
    if (type.kind() == Kind.LOCAL) {
      return DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(local);
    }
    if (!local.toLocalDate().equals(LocalDate.EPOCH)) {
      throw new DateTimeException("a time of day is not within a day");
    }
    return DateTimeFormatter.ISO_LOCAL_TIME.format(local);
  }

  /** A number is taken as the count itself. */
  private static long count(TimeType type, JsonValue value, long max) {
    if (value.isNumber()) {
      return type.kind() == Kind.TIME
          ? Scalars.integer(value, 0, DAYS.getDuration().dividedBy(type.unit().getDuration()) - 1)
          : Scalars.integer(value, -max - 1, max);
    }
    try {
      Instant instant = type.kind().parser.apply(value.string()).toInstant(ZoneOffset.UTC);
      if (!instant.truncatedTo(type.unit()).equals(instant)) {
        throw value.refuse("has more digits than " + type.unit() + " can hold");
      }
      long count =
          Duration.ofSeconds(instant.getEpochSecond(), instant.getNano())
              .dividedBy(type.unit().getDuration());
      if (count > max || count < -max - 1) {
        throw new ArithmeticException();
      }
      return count;
    } catch (DateTimeException wrong) {
      throw value.refuse("must be " + type.kind().expected);
    } catch (ArithmeticException tooFar) {
      throw value.refuse("is too far from 1970");
    }
  }
}
