package dev.millrace.cli.common;

import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.TypeConversionException;

/** Parses times and durations on the command line. An invalid one is a usage error. */
public final class TimeParser {
  private static final Pattern PART = Pattern.compile("(\\d{1,12})(ms|[smhdw])");
  private static final Pattern DURATION = Pattern.compile("(?:" + PART + "){1,6}");
  private static final Map<String, Long> UNIT_MS =
      Map.of(
          "ms", 1L, "s", 1000L, "m", 60_000L, "h", 3_600_000L, "d", 86_400_000L, "w", 604_800_000L);

  private TimeParser() {}

  /** ISO 8601, in this machine's zone unless it names one, or an age such as {@code 15m}. */
  public static Instant instant(String text) {
    try {
      if (DURATION.matcher(text).matches()) {
        return clampToEpoch(Instant.now().minus(duration(text)));
      }
      String iso = text.replace(' ', 'T');
      if (iso.matches(".*T.*(Z|[+-][\\d:]+)")) {
        return clampToEpoch(OffsetDateTime.parse(iso).toInstant());
      }
      var local =
          iso.contains("T") ? LocalDateTime.parse(iso) : LocalDate.parse(iso).atStartOfDay();
      return clampToEpoch(local.atZone(ZoneId.systemDefault()).toInstant());
    } catch (DateTimeException | ArithmeticException e) {
      throw new TypeConversionException(
          "expected a time such as 2026-01-31T09:30:00Z, or an age such as 15m, not '"
              + text
              + "'");
    }
  }

  /** Such as {@code 500ms}, {@code 7d} or {@code 1h30m}. */
  public static Duration duration(String text) {
    if (!DURATION.matcher(text).matches()) {
      throw new TypeConversionException(
          "expected a length of time such as 30s, 15m or 7d, not '" + text + "'");
    }
    Duration sum = Duration.ZERO;
    Matcher part = PART.matcher(text);
    while (part.find()) {
      Duration unit = Duration.ofMillis(UNIT_MS.getOrDefault(part.group(2), 0L));
      sum = sum.plus(unit.multipliedBy(Long.parseLong(part.group(1))));
    }
    return sum;
  }

  /** Kafka's protocol gives negative times other meanings. */
  private static Instant clampToEpoch(Instant time) {
    return Instant.ofEpochMilli(Math.max(0, time.toEpochMilli()));
  }
}
