package dev.millrace.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A value within valid JSON that a user sent. It is read only as far as it is asked about, so its
 * own bytes stay at hand, and a wrong type is refused by the value's path.
 */
public final class JsonValue {
  /** How deeply a record's value may nest. */
  public static final int MAX_DEPTH = 100;

  /** The most items or fields that one array or object may have, outside a record's value. */
  public static final int MAX_MEMBERS = 100_000;

  /** A request, its records and the record stand around a value. */
  private static final int MAX_REQUEST_DEPTH = MAX_DEPTH + 3;

  private static final int MAX_QUOTED_LENGTH = 80;

  private final byte[] bytes;
  private final int from;
  private final int to;
  private final String path;

  private JsonValue(byte[] bytes, int from, int to, String path) {
    this.bytes = bytes;
    this.from = from;
    this.to = to;
    this.path = path;
  }

  /** Whether the bytes are exactly one JSON value, no deeper than {@link #MAX_DEPTH}. */
  public static boolean isValid(byte[] bytes) {
    return new JsonScanner(bytes, 0, MAX_DEPTH).document();
  }

  /** {@code path} is what messages call the value; empty for a whole request. */
  public static JsonValue parse(byte[] bytes, String path) {
    var scanner = new JsonScanner(bytes, 0, MAX_REQUEST_DEPTH);
    if (!scanner.document()) {
      throw invalid(path, "is not valid JSON at byte " + scanner.at() + ": " + scanner.problem());
    }
    var start = new JsonScanner(bytes, 0, 0);
    start.skipSpace();
    int end = bytes.length;
    while (Character.isWhitespace(bytes[end - 1])) {
      end--;
    }
    return new JsonValue(bytes, start.at(), end, path);
  }

  /** A user's text, cut to a length that fits in a message. */
  public static String quote(String text) {
    boolean isLong = text.codePointCount(0, text.length()) > MAX_QUOTED_LENGTH;
    return '"'
        + (isLong ? text.substring(0, text.offsetByCodePoints(0, MAX_QUOTED_LENGTH)) + "..." : text)
        + '"';
  }

  public boolean isNull() {
    return bytes[from] == 'n';
  }

  public boolean isString() {
    return bytes[from] == '"';
  }

  public boolean isObject() {
    return bytes[from] == '{';
  }

  public boolean isArray() {
    return bytes[from] == '[';
  }

  /** The value as it was written. */
  public byte[] source() {
    return Arrays.copyOfRange(bytes, from, to);
  }

  public String string() {
    if (!isString()) {
      throw refuse("must be a string");
    }
    var text = new StringBuilder();
    int plainFrom = from + 1;
    for (int at = plainFrom; at < to - 1; ) {
      if (bytes[at] != '\\') {
        at++;
        continue;
      }
      text.append(new String(bytes, plainFrom, at - plainFrom, UTF_8)).append(unescape(at + 1));
      at += bytes[at + 1] == 'u' ? 6 : 2;
      plainFrom = at;
    }
    return text.append(new String(bytes, plainFrom, to - 1 - plainFrom, UTF_8)).toString();
  }

  /** A string's text, or a number's or boolean's spelling. */
  public String scalarText() {
    if (isObject() || bytes[from] == '[') {
      throw refuse("must be a string, a number, true or false");
    }
    return isString() ? string() : new String(source(), UTF_8);
  }

  public boolean bool() {
    if (bytes[from] != 't' && bytes[from] != 'f') {
      throw refuse("must be true or false");
    }
    return bytes[from] == 't';
  }

  public long wholeNumber(long min, long max) {
    try {
      long number = Long.parseLong(new String(bytes, from, Math.min(to - from, 21), UTF_8));
      if (number >= min && number <= max) {
        return number;
      }
    } catch (NumberFormatException notWhole) {
      // Refused below, like a number that is out of range.
    }
    throw refuse(
        "must be a whole number"
            + (max == Long.MAX_VALUE ? ", " + min + " or more" : " from " + min + " to " + max));
  }

  public List<JsonValue> items() {
    var scanner = new JsonScanner(bytes, from, MAX_REQUEST_DEPTH);
    if (!scanner.takeSymbol('[')) {
      throw refuse("must be an array");
    }
    List<JsonValue> items = new ArrayList<>();
    while (!scanner.takeSymbol(']')) {
      requireRoom(items.size());
      items.add(next(scanner, path + "[" + items.size() + "]"));
      scanner.takeSymbol(',');
    }
    return items;
  }

  public JsonFields fields() {
    var scanner = new JsonScanner(bytes, from, MAX_REQUEST_DEPTH);
    if (!scanner.takeSymbol('{')) {
      throw refuse("must be an object");
    }
    Map<String, JsonValue> fields = new LinkedHashMap<>();
    while (!scanner.takeSymbol('}')) {
      requireRoom(fields.size());
      String name = next(scanner, path).string();
      String step = name.length() > MAX_QUOTED_LENGTH ? quote(name) : name;
      scanner.takeSymbol(':');
      if (fields.put(name, next(scanner, path.isEmpty() ? step : path + "." + step)) != null) {
        throw refuse("has " + quote(name) + " twice");
      }
      scanner.takeSymbol(',');
    }
    return new JsonFields(this, fields);
  }

  /** A refusal that names this value, then says {@code what} of it. */
  public BrokerException refuse(String what) {
    return invalid(path, what);
  }

  private void requireRoom(int members) {
    if (members == MAX_MEMBERS) {
      String why = refuse("has more than " + MAX_MEMBERS + " entries").getMessage();
      throw new BrokerException(ErrorCode.MESSAGE_TOO_LARGE, why);
    }
  }

  private JsonValue next(JsonScanner scanner, String childPath) {
    scanner.skipSpace();
    int start = scanner.at();
    scanner.value(0);
    return new JsonValue(bytes, start, scanner.at(), childPath);
  }

  private char unescape(int at) {
    return switch (bytes[at]) {
      case 'u' -> JsonScanner.hexUnit(bytes, at + 1);
      case 'b' -> '\b';
      case 'f' -> '\f';
      case 'n' -> '\n';
      case 'r' -> '\r';
      case 't' -> '\t';
      default -> (char) bytes[at];
    };
  }

  private static BrokerException invalid(String path, String what) {
    return new BrokerException(
        ErrorCode.INVALID_REQUEST, (path.isEmpty() ? "The request" : path) + " " + what);
  }
}
