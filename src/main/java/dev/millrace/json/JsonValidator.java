package dev.millrace.json;

import com.google.common.base.Utf8;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * Checks that bytes are JSON as RFC 8259 defines it, in UTF-8, with no escape that leaves half a
 * surrogate pair.
 *
 * <p>This is not left to Jackson's parser, because every record that is rendered for a subscriber
 * passes through here. Jackson takes longer over JSON, and far longer over any other value, for
 * which it throws an exception: see "JSON" in docs/performance.md. It also accepts malformed UTF-8
 * and lone surrogates.
 *
 * <p>Each step takes a position and returns the one after what it read, or {@link #FAILED}, so that
 * the position stays in a register.
 */
final class JsonValidator {
  /** The characters that can follow a backslash, other than u. */
  static final String SHORT_ESCAPES = "\"\\/bfnrt";

  private static final int END = 0;
  private static final int FAILED = -1;
  private static final int UNICODE_ESCAPE_BYTES = 6;

  private final byte[] bytes;
  private final int maxDepth;
  private final JsonIndex.@Nullable Builder index;
  private int escapes;
  private boolean hasLineBreaks;
  private int failedAt;
  private String problem = "";

  JsonValidator(byte[] bytes, int maxDepth) {
    this(bytes, maxDepth, null);
  }

  /** Also tells the index where each value and name lies. */
  JsonValidator(byte[] bytes, int maxDepth, JsonIndex.@Nullable Builder index) {
    this.bytes = bytes;
    this.maxDepth = maxDepth;
    this.index = index;
  }

  /** The byte at which validation failed. */
  int at() {
    return failedAt;
  }

  /** Why validation failed. */
  String problem() {
    return problem;
  }

  /** Whether the bytes are one value on one line, with no white space around it. */
  boolean validateBareLine() {
    return value(0, 0) == bytes.length && !hasLineBreaks;
  }

  /** Whether the bytes are one value, with only white space around it. */
  boolean validate() {
    int at = value(skipSpace(0), 0);
    if (at == FAILED) {
      return false;
    }
    at = skipSpace(at);
    return at == bytes.length || fail(at, "more follows the first value") != FAILED;
  }

  private int value(int from, int depth) {
    int token = index == null ? 0 : index.begin(from);
    int to =
        switch (byteAt(from)) {
          case '"' -> string(from);
          case '{' -> container(from, '}', depth + 1);
          case '[' -> container(from, ']', depth + 1);
          case 't' -> word(from, "true");
          case 'f' -> word(from, "false");
          case 'n' -> word(from, "null");
          default -> number(from);
        };
    if (index != null) {
      index.end(token, to);
    }
    return to;
  }

  private int container(int from, char closer, int depth) {
    if (depth > maxDepth) {
      return fail(from, "it is nested too deeply");
    }
    int at = skipSpace(from + 1);
    if (byteAt(at) == closer) {
      return at + 1;
    }
    while (true) {
      at = closer == '}' ? name(at) : at;
      at = at == FAILED ? FAILED : value(at, depth);
      if (at == FAILED) {
        return FAILED;
      }
      at = skipSpace(at);
      if (byteAt(at) != ',') {
        return byteAt(at) == closer ? at + 1 : fail(at, "expected a comma or a closing bracket");
      }
      at = skipSpace(at + 1);
    }
  }

  /** Reads up to the field's value. */
  private int name(int from) {
    if (byteAt(from) != '"') {
      return fail(from, "expected a field's name in double quotes");
    }
    int escapesBefore = escapes;
    int at = string(from);
    if (at == FAILED) {
      return FAILED;
    }
    if (index != null) {
      index.addName(from, at, escapes > escapesBefore);
    }
    at = skipSpace(at);
    return byteAt(at) == ':' ? skipSpace(at + 1) : fail(at, "expected a colon");
  }

  private int string(int from) {
    byte[] text = bytes;
    for (int at = from + 1; at < text.length; ) {
      byte next = text[at];
      if (next == '"') {
        return at + 1;
      } else if (next >= ' ' && next != '\\') {
        at++;
      } else if ((at = specialCharacter(at)) == FAILED) {
        return FAILED;
      }
    }
    return fail(text.length, "a string never ends");
  }

  private int specialCharacter(int at) {
    byte first = bytes[at];
    if (first == '\\') {
      return escape(at);
    }
    if (first >= 0) {
      return fail(at, "a control character in a string must be escaped");
    }
    int length = first < (byte) 0xe0 ? 2 : first < (byte) 0xf0 ? 3 : 4;
    return length <= bytes.length - at && Utf8.isWellFormed(bytes, at, length)
        ? at + length
        : fail(at, "it is not UTF-8");
  }

  private int escape(int from) {
    escapes++;
    if (SHORT_ESCAPES.indexOf(byteAt(from + 1)) >= 0) {
      return from + 2;
    }
    int unit = unicodeEscapeAt(from);
    if (unit < 0) {
      return fail(from + 1, "an escape is wrong");
    }
    int at = from + UNICODE_ESCAPE_BYTES;
    if (!Character.isSurrogate((char) unit)) {
      return at;
    }
    return Character.isSurrogatePair((char) unit, (char) unicodeEscapeAt(at))
        ? at + UNICODE_ESCAPE_BYTES
        : fail(at, "a string holds half of a surrogate pair");
  }

  /** The UTF-16 unit that the escape stands for, or -1 if there is none here. */
  private int unicodeEscapeAt(int from) {
    int unit = byteAt(from) == '\\' && byteAt(from + 1) == 'u' ? 0 : -1;
    for (int at = from + 2; unit >= 0 && at < from + UNICODE_ESCAPE_BYTES; at++) {
      unit = HexFormat.isHexDigit(byteAt(at)) ? unit * 16 + HexFormat.fromHexDigit(byteAt(at)) : -1;
    }
    return unit;
  }

  private int number(int from) {
    int at = byteAt(from) == '-' ? from + 1 : from;
    at = byteAt(at) == '0' ? at + 1 : digits(at, "expected a value");
    if (at != FAILED && byteAt(at) == '.') {
      at = digits(at + 1, "expected a digit");
    }
    if (at != FAILED && (byteAt(at) == 'e' || byteAt(at) == 'E')) {
      boolean hasSign = byteAt(at + 1) == '+' || byteAt(at + 1) == '-';
      at = digits(at + (hasSign ? 2 : 1), "expected a digit");
    }
    return at;
  }

  private int digits(int from, String ifNone) {
    byte[] text = bytes;
    int at = from;
    while (at < text.length && text[at] >= '0' && text[at] <= '9') {
      at++;
    }
    return at > from ? at : fail(at, ifNone);
  }

  private int word(int from, String word) {
    for (int i = 0; i < word.length(); i++) {
      if (byteAt(from + i) != word.charAt(i)) {
        return fail(from + i, "expected a value");
      }
    }
    return from + word.length();
  }

  /** Most JSON has none, so the loop is kept out of line. */
  private int skipSpace(int from) {
    return byteAt(from) > ' ' ? from : skipAnySpace(from);
  }

  private int skipAnySpace(int from) {
    int at = from;
    for (int next = byteAt(at); next == ' ' || next == '\n' || next == '\r' || next == '\t'; ) {
      hasLineBreaks |= next == '\n' || next == '\r';
      next = byteAt(++at);
    }
    return at;
  }

  private int byteAt(int at) {
    return at < bytes.length ? bytes[at] : END;
  }

  private int fail(int at, String reason) {
    failedAt = at;
    problem = reason;
    return FAILED;
  }
}
