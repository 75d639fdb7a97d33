package dev.millrace.cli.input;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.io.JsonEOFException;
import dev.millrace.json.JsonSyntaxError;
import dev.millrace.json.JsonValue;
import java.io.IOException;
import java.io.Reader;
import org.jspecify.annotations.Nullable;

/**
 * Splits text into JSON values: one after another, or the items of one array.
 *
 * <p>Jackson's streaming parser finds where each value ends. The value is then taken from the text
 * itself, not written anew, so every digit and escape stays as it is. A value on one line keeps its
 * bytes. One that was pretty-printed loses the white space between its tokens.
 */
final class JsonValueReader {
  /** A longer array is taken for the whole input, without a look at what follows it. */
  private static final int MAX_ARRAY_AS_VALUE_CHARS = 1 << 20;

  /** The only limit on a token's length is the one on its record's. */
  private static final JsonFactory JSON =
      JsonFactory.builder()
          .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxNumberLength(Integer.MAX_VALUE)
                  .maxStringLength(Integer.MAX_VALUE)
                  .maxNameLength(Integer.MAX_VALUE)
                  .build())
          .build();

  private enum State {
    START,
    SEQUENCE,
    FIRST_ITEM,
    LATER_ITEM,
    END
  }

  private final LookaheadReader text;
  private JsonParser parser;
  private State state = State.START;
  private long line;

  /** How far the text has been consumed, as an offset of the parser, which only peeks at it. */
  private long consumed;

  /** How far the parser has peeked. */
  private long peeked;

  JsonValueReader(LookaheadReader text) throws IOException {
    this.text = text;
    parser = JSON.createParser(new PeekingReader());
  }

  /** The line that the last value started on. */
  long line() {
    return line;
  }

  /** The next value in UTF-8, or null at the end. */
  byte @Nullable [] next() throws IOException {
    if (state == State.START) {
      start();
    }
    if (state == State.SEQUENCE) {
      byte[] wholeLine = takeWholeLine();
      if (wholeLine != null) {
        return wholeLine;
      }
      parser.close();
      parser = JSON.createParser(new PeekingReader());
      consumed = 0;
      peeked = 0;
    }
    JsonToken token = state == State.END ? null : nextToken();
    if (token == null) {
      return null;
    }
    if (token == JsonToken.END_ARRAY) {
      endArray();
      return null;
    }
    byte[] value = takeValue(token);
    if (state == State.SEQUENCE) {
      requireEndOfLine();
    } else {
      state = State.LATER_ITEM;
    }
    return value;
  }

  /** The next line if it is one value, as most are. That takes no parser to find. */
  private byte @Nullable [] takeWholeLine() throws IOException {
    skipSpace();
    int length = text.endOfLine(0);
    int end = length;
    while (end > 0 && isSpace(text.peek(end - 1))) {
      end--;
    }
    byte[] value = text.ahead(end).getBytes(UTF_8);
    if (JsonSyntaxError.find(value).isPresent()) {
      return null;
    }
    line = text.line();
    text.skipLine(length);
    return value;
  }

  private void start() throws IOException {
    skipSpace();
    consumed = 0;
    state = text.peek(0) == '[' && !isArrayAmongLines() ? State.FIRST_ITEM : State.SEQUENCE;
    if (state == State.FIRST_ITEM) {
      parser.nextToken();
      consume(1);
    }
  }

  /** An array that fills the first line is itself a value, if more lines follow. */
  private boolean isArrayAmongLines() throws IOException {
    int length = 0;
    while (text.peek(length) != '\n'
        && text.peek(length) != LookaheadReader.END
        && length < MAX_ARRAY_AS_VALUE_CHARS) {
      length++;
    }
    String firstLine = text.ahead(length);
    try (JsonParser array = JSON.createParser(firstLine)) {
      array.nextToken();
      length = (int) array.skipChildren().currentLocation().getCharOffset();
    } catch (JsonProcessingException unclosedOrInvalid) {
      // A line such as [1, NaN] must fail as a whole, before its first item is stored.
      if (unclosedOrInvalid instanceof JsonEOFException || !firstLine.strip().endsWith("]")) {
        return false;
      }
    }
    while (isSpace(text.peek(length))) {
      length++;
    }
    return text.peek(length) != LookaheadReader.END;
  }

  /** Advances the parser to the next value or the array's end, and consumes the text before it. */
  private @Nullable JsonToken nextToken() throws IOException {
    try {
      JsonToken token = parser.nextToken();
      skipSeparator(token == JsonToken.END_ARRAY);
      return token;
    } catch (JsonProcessingException invalid) {
      skipSeparator(false);
      throw invalidValue();
    }
  }

  private void skipSeparator(boolean endsArray) throws IOException {
    skipSpace();
    if (state != State.SEQUENCE && !endsArray) {
      requireMore();
      if (state == State.LATER_ITEM) {
        if (text.peek(0) != ',') {
          throw new InvalidInputException(
              text.line(), "expected a comma or the end of the JSON array");
        }
        consume(1);
        skipSpace();
        requireMore();
      }
    }
    line = text.line();
  }

  private byte[] takeValue(JsonToken token) throws IOException {
    String source = text.ahead(valueLength(token));
    byte[] bytes = source.getBytes(UTF_8);
    // The broker's rules are stricter than Jackson's: on depth, and on unpaired surrogates.
    if (JsonSyntaxError.find(bytes).isPresent()) {
      throw invalidValue();
    }
    consume(source.length());
    if (token.isNumeric() && state != State.SEQUENCE) {
      requireMore(); // The number may have been cut short.
    }
    return text.line() == line ? bytes : withoutSpace(source).getBytes(UTF_8);
  }

  /** Parses the rest of the value that starts with this token, and returns its length. */
  private int valueLength(JsonToken token) throws IOException {
    try {
      if (token.isStructStart() || token == JsonToken.VALUE_STRING) {
        parser.skipChildren().finishToken();
        return (int) (parser.currentLocation().getCharOffset() - consumed);
      }
    } catch (JsonProcessingException invalid) {
      throw invalidValue();
    }
    // The parser would return the 1 of "1x" as an item, and fail only at the next one.
    int length = parser.getTextLength();
    int next = text.peek(length);
    if (next != LookaheadReader.END && !isSpace(next) && next != ',' && next != ']') {
      throw invalidValue();
    }
    return length;
  }

  private void requireEndOfLine() throws IOException {
    String rest = text.ahead(text.endOfLine(0)).strip();
    if (!rest.isEmpty()) {
      throw new InvalidInputException(
          line, JsonValue.quote(rest) + " follows the JSON value on its line");
    }
  }

  private void endArray() throws IOException {
    state = State.END;
    consume(1);
    skipSpace();
    if (text.peek(0) != LookaheadReader.END) {
      throw new InvalidInputException(text.line(), "more follows the end of the JSON array");
    }
  }

  private void requireMore() throws IOException {
    if (text.peek(0) == LookaheadReader.END) {
      throw new InvalidInputException(
          text.line(), "the input ends in the middle of the JSON array");
    }
  }

  /** The error for the value at the text's next character, in the broker's words, not Jackson's. */
  private InvalidInputException invalidValue() {
    byte[] bytes = text.ahead((int) (peeked - consumed)).getBytes(UTF_8);
    JsonSyntaxError error =
        JsonSyntaxError.find(bytes).orElse(new JsonSyntaxError(0, "expected a value"));
    String before = new String(bytes, 0, error.at(), UTF_8);
    String rest = new String(bytes, error.at(), bytes.length - error.at(), UTF_8);
    long errorLine = line + before.chars().filter(c -> c == '\n').count();
    String restOfLine = rest.lines().findFirst().orElse("");
    String where =
        restOfLine.isBlank()
            ? "where it breaks off"
            : "at "
                + JsonValue.quote(restOfLine)
                + (errorLine == line ? "" : " on line " + errorLine);
    return new InvalidInputException(
        line, "this is not valid JSON: %s, %s".formatted(error.problem(), where));
  }

  /** Valid JSON without the white space between its tokens. A generator would respell escapes. */
  private static String withoutSpace(String json) {
    var compact = new StringBuilder(json.length());
    boolean inString = false;
    for (int at = 0; at < json.length(); at++) {
      char next = json.charAt(at);
      inString ^= next == '"';
      if (inString || !isSpace(next)) {
        compact.append(next);
      }
      if (next == '\\') {
        compact.append(json.charAt(++at));
      }
    }
    return compact.toString();
  }

  private void skipSpace() throws IOException {
    while (isSpace(text.peek(0))) {
      consume(1);
    }
  }

  private void consume(int count) {
    text.skip(count);
    consumed += count;
  }

  private static boolean isSpace(int c) {
    return c == ' ' || c == '\n' || c == '\t';
  }

  /** Gives the parser the characters that have arrived, and leaves them in the text. */
  private final class PeekingReader extends Reader {
    @Override
    public int read(char[] target, int from, int length) throws IOException {
      int count = text.peekInto((int) (peeked - consumed), target, from, length);
      peeked += Math.max(count, 0);
      return count;
    }

    @Override
    public void close() {}
  }
}
