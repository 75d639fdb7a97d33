package dev.millrace.json;

import com.google.common.base.Utf8;
import org.jspecify.annotations.Nullable;

/**
 * Checks that bytes are JSON as RFC 8259 defines it, in UTF-8, with no escape that leaves half a
 * surrogate pair.
 *
 * <p>This is not left to Jackson's parser, because every record that is rendered for a subscriber
 * passes through here. Jackson takes longer over JSON, and far longer over any other value, for
 * which it throws an exception: see "JSON" in docs/performance.md. It also accepts malformed UTF-8
 * and lone surrogates.
 */
final class JsonValidator {
  /** The characters that can follow a backslash, other than u. */
  static final String SHORT_ESCAPES = "\"\\/bfnrt";

  private static final int END = 0;

  private final byte[] bytes;
  private final int maxDepth;
  private final JsonIndex.@Nullable Builder index;
  private int at;
  private int escapes;
  private String problem = "";

  JsonValidator(byte[] bytes, int maxDepth) {
    this(bytes, maxDepth, null);
  }

  /** Also tells the index where each value and name lies. */
  JsonValidator(byte[] bytes, int maxDepth, JsonIndex.@Nullable Builder index) {
    this.index = index;
    this.bytes = bytes;
    this.maxDepth = maxDepth;
  }

  /** The byte at which validation failed. */
  int at() {
    return at;
  }

  /** Why validation failed. */
  String problem() {
    return problem;
  }

  /** Whether the bytes are one value, with only white space around it. */
  boolean validate() {
    if (!value(0)) {
      return false;
    }
    skipSpace();
    return at == bytes.length || fail("more follows the first value");
  }

  private boolean value(int depth) {
    skipSpace();
    int token = index == null ? 0 : index.begin(at);
    boolean isValid =
        switch (peek()) {
          case '{' -> container('}', depth + 1);
          case '[' -> container(']', depth + 1);
          case '"' -> string();
          case 't' -> word("true");
          case 'f' -> word("false");
          case 'n' -> word("null");
          default -> number();
        };
    if (index != null) {
      index.end(token, at);
    }
    return isValid;
  }

  /** Steps over white space, and over {@code symbol} if that comes next. */
  private boolean takeSymbol(char symbol) {
    skipSpace();
    return take(symbol);
  }

  private void skipSpace() {
    for (int next = peek(); next == ' ' || next == '\n' || next == '\r' || next == '\t'; ) {
      at++;
      next = peek();
    }
  }

  private boolean container(char closer, int depth) {
    if (depth > maxDepth) {
      return fail("it is nested too deeply");
    }
    at++;
    if (takeSymbol(closer)) {
      return true;
    }
    do {
      if ((closer == '}' && !name()) || !value(depth)) {
        return false;
      }
    } while (takeSymbol(','));
    return take(closer) || fail("expected a comma or a closing bracket");
  }

  private boolean name() {
    skipSpace();
    if (peek() != '"') {
      return fail("expected a field's name in double quotes");
    }
    int from = at;
    int escapesBefore = escapes;
    if (!string()) {
      return false;
    }
    if (index != null) {
      index.addName(from, at, escapes > escapesBefore);
    }
    return takeSymbol(':') || fail("expected a colon");
  }

  private boolean string() {
    at++;
    while (skipPlainText()) {
      byte next = bytes[at];
      if (next < 0) {
        int length = next < (byte) 0xe0 ? 2 : next < (byte) 0xf0 ? 3 : 4;
        if (length > bytes.length - at || !Utf8.isWellFormed(bytes, at, length)) {
          return fail("it is not UTF-8");
        }
        at += length;
      } else if (next < ' ') {
        return fail("a control character in a string must be escaped");
      } else {
        at++;
        if (next == '"') {
          return true;
        }
        if (next == '\\' && !escape()) {
          return false;
        }
      }
    }
    return fail("a string never ends");
  }

  /** Steps over the ASCII that a string holds as it is. Returns whether more follows. */
  private boolean skipPlainText() {
    int end = at;
    while (end < bytes.length && bytes[end] >= ' ' && bytes[end] != '"' && bytes[end] != '\\') {
      end++;
    }
    at = end;
    return end < bytes.length;
  }

  private boolean escape() {
    escapes++;
    if (SHORT_ESCAPES.indexOf(peek()) >= 0) {
      at++;
      return true;
    }
    if (!isUnicodeEscape()) {
      return fail("an escape is wrong");
    }
    char unit = takeUnicodeEscape();
    return !Character.isSurrogate(unit)
        || (take('\\') && isUnicodeEscape() && Character.isSurrogatePair(unit, takeUnicodeEscape()))
        || fail("a string holds half of a surrogate pair");
  }

  private boolean isUnicodeEscape() {
    boolean fits = peek() == 'u' && bytes.length - at > 4;
    for (int i = 1; fits && i <= 4; i++) {
      fits = bytes[at + i] > 0 && Character.digit(bytes[at + i], 16) >= 0;
    }
    return fits;
  }

  private char takeUnicodeEscape() {
    int unit = 0;
    for (int i = 1; i <= 4; i++) {
      unit = unit * 16 + Character.digit(bytes[at + i], 16);
    }
    at += 5;
    return (char) unit;
  }

  private boolean number() {
    take('-');
    if (!take('0') && !digits()) {
      return fail("expected a value");
    }
    if (take('.') && !digits()) {
      return fail("expected a digit");
    }
    if (take('e') || take('E')) {
      if (!take('+')) {
        take('-');
      }
      return digits() || fail("expected a digit");
    }
    return true;
  }

  private boolean digits() {
    int from = at;
    while (peek() >= '0' && peek() <= '9') {
      at++;
    }
    return at > from;
  }

  private boolean word(String word) {
    for (int i = 0; i < word.length(); i++) {
      if (!take(word.charAt(i))) {
        return fail("expected a value");
      }
    }
    return true;
  }

  private boolean take(char wanted) {
    boolean found = peek() == wanted;
    at += found ? 1 : 0;
    return found;
  }

  private int peek() {
    return at < bytes.length ? bytes[at] : END;
  }

  private boolean fail(String reason) {
    problem = reason;
    return false;
  }
}
