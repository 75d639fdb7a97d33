package dev.millrace.json;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Where each value and field name lies in a JSON text, noted while the text is validated. A filter
 * so decodes only the fields that it names. Tokens are numbered in the order of the text, and a
 * field is a name followed by a value. Immutable.
 */
public final class JsonIndex {
  public static final int ROOT = 0;
  public static final int NOT_FOUND = -1;

  // Each token takes three ints, and its number is the place of the first.
  private static final int FROM = 0;
  private static final int TO = 1;
  private static final int NEXT = 2;
  private static final int INTS_PER_TOKEN = 3;

  private final byte[] json;
  private final int[] tokens;
  private final boolean hasEscapedNames;

  private JsonIndex(byte[] json, Builder built) {
    this.json = json;
    tokens = built.tokens;
    hasEscapedNames = built.hasEscapedNames;
  }

  /** Null unless the bytes are {@linkplain JsonValue#isValid valid}. */
  public static @Nullable JsonIndex of(byte[] json) {
    var builder = new Builder(json.length);
    return new JsonValidator(json, JsonValue.MAX_DEPTH, builder).validate()
        ? new JsonIndex(json, builder)
        : null;
  }

  /** The token's first character, which tells its kind. */
  public char firstChar(int token) {
    return (char) json[tokens[token + FROM]];
  }

  public int sizeInBytes(int token) {
    return tokens[token + TO] - tokens[token + FROM];
  }

  /** An array's first item or an object's first name. If it is empty, the same as {@link #next}. */
  public int firstChild(int token) {
    return token + INTS_PER_TOKEN;
  }

  /** The token after this one and all that it contains. */
  public int next(int token) {
    return tokens[token + NEXT];
  }

  /** The value of the object's last field of this name, or {@link #NOT_FOUND}. */
  public int field(int object, byte[] utf8Name) {
    int found = NOT_FOUND;
    for (int name = firstChild(object), end = next(object); name < end; ) {
      int value = name + INTS_PER_TOKEN;
      if (hasText(name, utf8Name)) {
        found = value;
      }
      name = next(value);
    }
    return found;
  }

  /** A number as it was written. */
  public String number(int token) {
    return new String(json, tokens[token + FROM], sizeInBytes(token), ISO_8859_1);
  }

  /** A string's or name's text, without quotes and escapes. */
  public String string(int token) {
    String text = new String(json, tokens[token + FROM] + 1, sizeInBytes(token) - 2, UTF_8);
    return text.indexOf('\\') < 0 ? text : unescape(text);
  }

  private boolean hasText(int name, byte[] utf8) {
    if (hasEscapedNames) {
      return Arrays.equals(string(name).getBytes(UTF_8), utf8);
    }
    int from = tokens[name + FROM] + 1;
    int to = tokens[name + TO] - 1;
    return to - from == utf8.length && Arrays.equals(json, from, to, utf8, 0, utf8.length);
  }

  private static String unescape(String text) {
    var plain = new StringBuilder(text.length());
    int at = 0;
    for (int escape; (escape = text.indexOf('\\', at)) >= 0; ) {
      plain.append(text, at, escape);
      char kind = text.charAt(escape + 1);
      at = escape + (kind == 'u' ? 6 : 2);
      plain.append(
          kind == 'u'
              ? (char) Integer.parseInt(text, escape + 2, at, 16)
              : "\"\\/\b\f\n\r\t".charAt(JsonValidator.SHORT_ESCAPES.indexOf(kind)));
    }
    return plain.append(text, at, text.length()).toString();
  }

  /** Takes the tokens that a {@link JsonValidator} meets. */
  static final class Builder {
    private static final int USUAL_BYTES_PER_TOKEN = 8;
    private static final int MAX_TOKENS_AT_FIRST = 256;

    private int[] tokens;
    private int size;
    private boolean hasEscapedNames;

    private Builder(int bytes) {
      tokens =
          new int
              [INTS_PER_TOKEN * Math.min(4 + bytes / USUAL_BYTES_PER_TOKEN, MAX_TOKENS_AT_FIRST)];
    }

    int begin(int from) {
      if (size == tokens.length) {
        tokens = Arrays.copyOf(tokens, 2 * size);
      }
      int token = size;
      tokens[token + FROM] = from;
      size += INTS_PER_TOKEN;
      return token;
    }

    void end(int token, int to) {
      tokens[token + TO] = to;
      tokens[token + NEXT] = size;
    }

    void addName(int from, int to, boolean hasEscapes) {
      end(begin(from), to);
      hasEscapedNames |= hasEscapes;
    }
  }
}
