package dev.millrace.cli.input;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.json.JsonSyntaxError;
import dev.millrace.json.JsonValue;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Cuts text into JSON values: one after another, or the items of one array. A value on one line
 * keeps its bytes. One that was pretty-printed loses the white space between its tokens.
 */
final class JsonValueReader {
  /** A longer array is taken for the whole input without a look at what follows it. */
  private static final int LONGEST_ARRAY_AS_VALUE = 1 << 20;

  private enum State {
    START,
    SEQUENCE,
    FIRST_ITEM,
    LATER_ITEM,
    CLOSED
  }

  private final LookaheadReader text;
  private State state = State.START;
  private long line;

  JsonValueReader(LookaheadReader text) {
    this.text = text;
  }

  /** Where the last value started. */
  long line() {
    return line;
  }

  byte @Nullable [] next() throws IOException {
    skipSpace();
    if (state == State.START) {
      state = text.peek(0) == '[' && !isLineAmongOthers() ? State.FIRST_ITEM : State.SEQUENCE;
      if (state == State.FIRST_ITEM) {
        text.take();
        skipSpace();
      }
    }
    if (state != State.SEQUENCE) {
      return nextItem();
    }
    if (text.peek(0) == LookaheadReader.END) {
      return null;
    }
    byte[] value = takeValue();
    String rest = text.takeLine().strip();
    if (!rest.isEmpty()) {
      throw new InvalidInputException(
          line, JsonValue.quote(rest) + " follows the JSON value on its line");
    }
    return value;
  }

  private byte @Nullable [] nextItem() throws IOException {
    if (state != State.CLOSED && text.peek(0) == ']') {
      text.take();
      skipSpace();
      state = State.CLOSED;
    }
    if (state == State.CLOSED) {
      if (text.peek(0) != LookaheadReader.END) {
        throw new InvalidInputException(text.line(), "more follows the end of the JSON array");
      }
      return null;
    }
    requireMore();
    if (state == State.LATER_ITEM) {
      if (text.take() != ',') {
        throw new InvalidInputException(
            text.line(), "expected a comma or the end of the JSON array");
      }
      skipSpace();
      requireMore();
    }
    state = State.LATER_ITEM;
    byte[] item = takeValue();
    if (Character.isDigit(item[item.length - 1])) {
      requireMore(); // The number may have been cut short.
    }
    return item;
  }

  private void requireMore() throws IOException {
    if (text.peek(0) == LookaheadReader.END) {
      throw new InvalidInputException(
          text.line(), "the input ends in the middle of the JSON array");
    }
  }

  /** An array that fills the first line is itself a value, if more lines follow. */
  private boolean isLineAmongOthers() throws IOException {
    var nesting = new Nesting();
    int ahead = 0;
    do {
      int next = text.peek(ahead++);
      if (next == LookaheadReader.END || next == '\n' || ahead > LONGEST_ARRAY_AS_VALUE) {
        return false;
      }
      nesting.add(next);
    } while (nesting.isOpen());
    while (isSpace(text.peek(ahead))) {
      ahead++;
    }
    return text.peek(ahead) != LookaheadReader.END;
  }

  private byte[] takeValue() throws IOException {
    line = text.line();
    var nesting = new Nesting();
    var source = new StringBuilder();
    do {
      int next = text.take();
      source.append((char) next);
      if (!nesting.add(next)) {
        break;
      }
      if (source.length() > LookaheadReader.MAX_RECORD_CHARS) {
        throw LookaheadReader.tooLong(line);
      }
    } while (nesting.isOpen()
        ? text.peek(0) != LookaheadReader.END
        : nesting.inWord() && isWord(text.peek(0)));
    byte[] bytes = source.toString().getBytes(UTF_8);
    JsonSyntaxError fault = JsonSyntaxError.find(bytes).orElse(null);
    if (fault != null) {
      throw invalid(bytes, fault);
    }
    return text.line() == line ? bytes : compact(source).getBytes(UTF_8);
  }

  private InvalidInputException invalid(byte[] bytes, JsonSyntaxError fault) {
    String before = new String(bytes, 0, fault.at(), UTF_8);
    String rest = new String(bytes, fault.at(), bytes.length - fault.at(), UTF_8);
    long faultLine = line + before.chars().filter(c -> c == '\n').count();
    String place =
        rest.isBlank()
            ? "where it breaks off"
            : "at " + JsonValue.quote(rest.lines().findFirst().orElse(""));
    return new InvalidInputException(
        line,
        "this is not valid JSON: %s, %s%s"
            .formatted(
                fault.problem(),
                place,
                faultLine == line || rest.isBlank() ? "" : " on line " + faultLine));
  }

  private static String compact(CharSequence source) {
    var nesting = new Nesting();
    var compact = new StringBuilder(source.length());
    for (int at = 0; at < source.length(); at++) {
      char next = source.charAt(at);
      nesting.add(next);
      if (nesting.inString || !isSpace(next)) {
        compact.append(next);
      }
    }
    return compact.toString();
  }

  private void skipSpace() throws IOException {
    while (isSpace(text.peek(0))) {
      text.take();
    }
  }

  private static boolean isSpace(int c) {
    return c == ' ' || c == '\n' || c == '\t';
  }

  private static boolean isWord(int c) {
    return c != LookaheadReader.END && !isSpace(c) && ",[]{}\"".indexOf(c) < 0;
  }

  /** Follows quotes and brackets, just far enough to find where a value ends. */
  private static final class Nesting {
    private int depth;
    private boolean inString;
    private boolean escaped;
    private int lastToken = ',';

    /** False once the value is surely broken, so that a cut line does not swallow the rest. */
    boolean add(int next) {
      if (inString) {
        inString = escaped || next != '"';
        escaped = !escaped && next == '\\';
        return next != '\n';
      }
      boolean opens = next == '{' || next == '[';
      boolean fits = !opens || lastToken == ',' || lastToken == ':' || lastToken == '[';
      depth += opens ? 1 : next == '}' || next == ']' ? -1 : 0;
      inString = next == '"';
      lastToken = isSpace(next) ? lastToken : next;
      return fits;
    }

    boolean isOpen() {
      return inString || depth > 0;
    }

    boolean inWord() {
      return isWord(lastToken);
    }
  }
}
