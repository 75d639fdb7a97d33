package dev.millrace.pipe.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.json.JsonValue;
import dev.millrace.pipe.runtime.RecordRejectedException;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Turns JSON into the text that a column is given. A number is never rounded on the way. */
final class CellConverter {
  private static final int MAX_NUMBER_LENGTH = 40;
  private static final Pattern ZONED =
      Pattern.compile(
          "(\\d{4})-?(\\d\\d)-?(\\d\\d)[Tt ](\\d\\d):?(\\d\\d)(?::?([\\d.]+))? ?([Zz]|[+-]\\d\\d(?::?\\d\\d)?)");

  /** Eight digits are a date. */
  private static final Pattern MILLISECONDS = Pattern.compile("(?!\\d{8}$)-?\\d+");

  private CellConverter() {}

  /** Null for SQL's NULL. */
  static @Nullable String textOf(JsonValue value, TableColumn column)
      throws RecordRejectedException {
    if (column.isArray() && value.isArray()) {
      return arrayOf(value, column);
    }
    return column.isArray() && value.isString() ? value.string() : itemOf(value, column);
  }

  /** Converts a record's key. A time must give the same cell as it would in a value. */
  static String textOfKey(String key, TableColumn column) throws RecordRejectedException {
    return column.isTime() && !column.isArray()
        ? scalarOf(key, !MILLISECONDS.matcher(key).matches(), column)
        : key;
  }

  static String timeOf(Instant time, TableColumn column) {
    return switch (column.kind()) {
      case DATE -> LocalDate.ofInstant(time, ZoneOffset.UTC).toString();
      case LOCAL_TIME -> LocalDateTime.ofInstant(time, ZoneOffset.UTC).toString();
      default -> time.toString();
    };
  }

  private static @Nullable String itemOf(JsonValue value, TableColumn column)
      throws RecordRejectedException {
    if (value.isNull()) {
      return null;
    }
    if (column.kind() == TableColumn.Kind.JSON || value.isObject() || value.isArray()) {
      return new String(value.source(), UTF_8);
    }
    return scalarOf(value.scalarText(), value.isString(), column);
  }

  private static String scalarOf(String text, boolean isString, TableColumn column)
      throws RecordRejectedException {
    try {
      if (isString) {
        return switch (column.kind()) {
          case LOCAL_TIME, DATE -> inUtc(text, column);
          case BYTES ->
              text.startsWith("\\x")
                  ? text
                  : "\\x" + HexFormat.of().formatHex(Base64.getDecoder().decode(text));
          default -> text;
        };
      }
      if (column.isTime()) {
        return timeOf(Instant.ofEpochMilli(Long.parseLong(whole(text))), column);
      }
      return column.kind() == TableColumn.Kind.INTEGER ? whole(text) : text;
    } catch (IllegalArgumentException | ArithmeticException | DateTimeException e) {
      throw new RecordRejectedException(
          "Column %s cannot hold %s".formatted(column.name(), JsonValue.quote(text)));
    }
  }

  /**
   * Converts a time with a zone to UTC. The database would drop the zone, and so change the
   * instant.
   */
  private static String inUtc(String text, TableColumn column) {
    Matcher parts = ZONED.matcher(text);
    if (!parts.matches()) {
      return text;
    }
    ZoneOffset zone = ZoneOffset.of(parts.group(7).toUpperCase(Locale.ROOT));
    String seconds = requireNonNullElse(parts.group(6), "00");
    LocalDateTime local = LocalDateTime.parse(parts.replaceFirst("$1-$2-$3T$4:$5:") + seconds);
    return timeOf(local.toInstant(zone), column);
  }

  /** Spells 5.0 and 5e0 as 5. */
  private static String whole(String number) {
    if (number.indexOf('.') < 0 && number.indexOf('e') < 0 && number.indexOf('E') < 0) {
      return number;
    }
    if (number.length() <= MAX_NUMBER_LENGTH) {
      BigDecimal exact = new BigDecimal(number).stripTrailingZeros();
      if (exact.scale() <= 0 && exact.scale() > -MAX_NUMBER_LENGTH) {
        return exact.toPlainString();
      }
    }
    throw new NumberFormatException();
  }

  /** In PostgreSQL's notation. */
  private static String arrayOf(JsonValue array, TableColumn column)
      throws RecordRejectedException {
    var literal = new StringJoiner(",", "{", "}");
    for (JsonValue item : array.items()) {
      if (item.isArray() && column.kind() != TableColumn.Kind.JSON) {
        literal.add(arrayOf(item, column));
      } else {
        String text = itemOf(item, column);
        literal.add(
            text == null ? "NULL" : '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"');
      }
    }
    return literal.toString();
  }
}
