package dev.millrace.pipe.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.json.JsonValue;
import dev.millrace.pipe.run.Rejected;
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
final class Cells {
  private static final int LONGEST_NUMBER_READ = 40;
  private static final Pattern ZONED =
      Pattern.compile("(\\d{4}-\\d\\d-\\d\\d)[Tt ]([\\d:.]+) ?([Zz]|[+-]\\d\\d(?::?\\d\\d)?)");

  private Cells() {}

  /** Null for SQL's NULL. */
  static @Nullable String textOf(JsonValue value, Column column) throws Rejected {
    if (column.isArray() && value.isArray()) {
      return arrayOf(value, column);
    }
    return column.isArray() && value.isString() ? value.string() : itemOf(value, column);
  }

  static String timeOf(Instant time, Column column) {
    return switch (column.kind()) {
      case DATE -> LocalDate.ofInstant(time, ZoneOffset.UTC).toString();
      case LOCAL_TIME -> LocalDateTime.ofInstant(time, ZoneOffset.UTC).toString();
      default -> time.toString();
    };
  }

  private static @Nullable String itemOf(JsonValue value, Column column) throws Rejected {
    if (value.isNull()) {
      return null;
    }
    if (column.kind() == Column.Kind.JSON || value.isObject() || value.isArray()) {
      return new String(value.source(), UTF_8);
    }
    String text = value.scalarText();
    try {
      if (value.isString()) {
        return switch (column.kind()) {
          case LOCAL_TIME -> inUtc(text, column);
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
      return column.kind() == Column.Kind.INTEGER ? whole(text) : text;
    } catch (IllegalArgumentException | ArithmeticException | DateTimeException wrong) {
      throw new Rejected(
          "Column %s cannot hold %s".formatted(column.name(), JsonValue.quote(text)));
    }
  }

  /** The database would drop the zone, and so change the moment. */
  private static String inUtc(String text, Column column) {
    Matcher parts = ZONED.matcher(text);
    if (!parts.matches()) {
      return text;
    }
    LocalDateTime local = LocalDateTime.parse(parts.group(1) + "T" + parts.group(2));
    return timeOf(local.toInstant(ZoneOffset.of(parts.group(3).toUpperCase(Locale.ROOT))), column);
  }

  /** Spells 5.0 and 5e0 as 5. */
  private static String whole(String number) {
    if (number.indexOf('.') < 0 && number.indexOf('e') < 0 && number.indexOf('E') < 0) {
      return number;
    }
    if (number.length() <= LONGEST_NUMBER_READ) {
      BigDecimal exact = new BigDecimal(number).stripTrailingZeros();
      if (exact.scale() <= 0 && exact.scale() > -LONGEST_NUMBER_READ) {
        return exact.toPlainString();
      }
    }
    throw new NumberFormatException();
  }

  /** In PostgreSQL's notation. */
  private static String arrayOf(JsonValue array, Column column) throws Rejected {
    var literal = new StringJoiner(",", "{", "}");
    for (JsonValue item : array.items()) {
      if (item.isArray() && column.kind() != Column.Kind.JSON) {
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
