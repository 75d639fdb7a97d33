package dev.millrace.metadata.settings;

import dev.millrace.json.JsonFields;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the times and sizes that people type for topics and pipes, such as "7 d" or "1.5GiB". */
public final class SettingUnits {
  private static final Pattern PART =
      Pattern.compile("\\s*(\\d{1,19}(?:\\.\\d{1,19})?)\\s*([a-zA-Z]+)\\s*");
  private static final Map<String, Long> TIME_UNITS = new HashMap<>();
  private static final Map<String, Long> SIZE_UNITS = new HashMap<>();

  static {
    define(TIME_UNITS, 1, "ms millisecond milliseconds");
    define(TIME_UNITS, 1000, "s sec second seconds");
    define(TIME_UNITS, 60_000, "m min minute minutes");
    define(TIME_UNITS, 3_600_000, "h hour hours");
    define(TIME_UNITS, 86_400_000, "d day days");
    define(TIME_UNITS, 604_800_000, "w week weeks");
    define(SIZE_UNITS, 1, "b byte bytes");
    for (int power = 1; power <= 5; power++) {
      char prefix = "kmgtp".charAt(power - 1);
      define(SIZE_UNITS, Math.round(Math.pow(1000, power)), prefix + "b");
      define(SIZE_UNITS, 1L << (10 * power), prefix + "ib");
    }
  }

  private SettingUnits() {}

  /**
   * The value in the milliseconds or bytes that the setting's name ends in. A whole number, and the
   * value of any other setting, stays as it is.
   */
  public static String toPlain(String key, String value) {
    boolean isTime = key.matches(".*[.-]ms");
    if ((!isTime && !key.matches(".*[.-]bytes")) || value.strip().matches("[+-]?\\d*")) {
      return value;
    }
    Map<String, Long> units = isTime ? TIME_UNITS : SIZE_UNITS;
    BigDecimal total = BigDecimal.ZERO;
    Matcher part = PART.matcher(value);
    for (int at = 0; at < value.length(); at = part.end()) {
      // A capital M may mean months.
      Long unit =
          part.region(at, value.length()).lookingAt() && !part.group(2).equals("M")
              ? units.get(part.group(2).toLowerCase(Locale.ROOT))
              : null;
      if (unit == null) {
        throw invalid(
            key,
            value,
            isTime
                ? "a time in ms, s, min, h, d or w, such as 7 d"
                : "a size in B, KiB, MiB, GiB or TiB (or kB, MB, GB or TB), such as 10 GiB");
      }
      total = total.add(new BigDecimal(part.group(1)).multiply(BigDecimal.valueOf(unit)));
    }
    if (isTime && total.stripTrailingZeros().scale() > 0) {
      throw invalid(key, value, "a whole number of milliseconds");
    }
    return total.toBigInteger().toString();
  }

  /** The changes in a JSON object. A null takes a setting back to its default. */
  public static List<SettingChange> changesIn(JsonFields settings) {
    List<SettingChange> changes = new ArrayList<>();
    settings
        .all()
        .forEach(
            (key, value) ->
                changes.add(
                    value.isNull()
                        ? new SettingChange(SettingChange.Kind.RESET, key, null)
                        : SettingChange.set(key, toPlain(key, value.scalarText()))));
    return changes;
  }

  private static void define(Map<String, Long> units, long size, String names) {
    for (String name : names.split(" ", -1)) {
      units.put(name, size);
    }
  }

  private static BrokerException invalid(String key, String value, String expected) {
    return new BrokerException(
        ErrorCode.INVALID_CONFIG,
        "Invalid value \"%.100s\" for %.100s; it must be %s".formatted(value, key, expected));
  }
}
