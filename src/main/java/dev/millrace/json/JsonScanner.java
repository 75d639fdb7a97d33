package dev.millrace.json;

/**
 * Steps over JSON as RFC 8259 defines it, in UTF-8, and also refuses escapes that leave half a
 * surrogate pair. Every stored value passes through here, so a "no" costs no exception.
 */
final class JsonScanner {
  private static final int END = 0;

  private final byte[] bytes;
  private final int maxDepth;
  private int at;
  private String problem = "";

  JsonScanner(byte[] bytes, int at, int maxDepth) {
    this.bytes = bytes;
    this.at = at;
    this.maxDepth = maxDepth;
  }

  int at() {
    return at;
  }

  /** Why the last step failed. */
  String problem() {
    return problem;
  }

  /** Steps over one value, and checks that only white space surrounds it. */
  boolean document() {
    if (!value(0)) {
      return false;
    }
    skipSpace();
    return at == bytes.length || fail("more follows the first value");
  }

  boolean value(int depth) {
    skipSpace();
    return switch (peek()) {
      case '{' -> container('}', depth + 1);
      case '[' -> container(']', depth + 1);
      case '"' -> string();
      case 't' -> word("true");
      case 'f' -> word("false");
      case 'n' -> word("null");
      default -> number();
    };
  }

  /** Steps over white space, and over {@code symbol} if that comes next. */
  boolean takeSymbol(char symbol) {
    skipSpace();
    return take(symbol);
  }

  void skipSpace() {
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
    return string() && (takeSymbol(':') || fail("expected a colon"));
  }

  private boolean string() {
    at++;
    while (at < bytes.length) {
      byte next = bytes[at];
      if (next < 0) {
        int length = Utf8.sequenceLength(bytes, at);
        if (length == 0) {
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

  private boolean escape() {
    if ("\"\\/bfnrt".indexOf(peek()) >= 0) {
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
    at += 5;
    return hexUnit(bytes, at - 4);
  }

  static char hexUnit(byte[] bytes, int from) {
    int unit = 0;
    for (int i = from; i < from + 4; i++) {
      unit = unit * 16 + Character.digit(bytes[i], 16);
    }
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

  private boolean fail(String why) {
    problem = why;
    return false;
  }
}
