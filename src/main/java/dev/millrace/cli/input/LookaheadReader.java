package dev.millrace.cli.input;

import java.io.IOException;

/**
 * Reads an input's characters, with line numbers and lookahead. CRLF and CR become LF, and a
 * byte-order mark is dropped at the start of any line, since concatenated files have them there.
 */
final class LookaheadReader {
  static final int END = -1;

  /** The limit on one record's size, which keeps a missing quote from filling the heap. */
  static final int MAX_RECORD_CHARS =
      (int) Math.min(128 << 20, Runtime.getRuntime().maxMemory() / 16);

  private final InputDecoder decoder;

  /** Not an array, since the JVM searches and copies strings many characters at a time. */
  private final StringBuilder chars = new StringBuilder();

  private int at;
  private long line = 1;
  private char lastDecoded = '\n';

  LookaheadReader(InputDecoder decoder) {
    this.decoder = decoder;
  }

  /** The line that the next character is on. */
  long line() {
    return line;
  }

  int peek(int ahead) throws IOException {
    while (ahead >= buffered()) {
      if (!fill()) {
        return END;
      }
    }
    return chars.charAt(at + ahead);
  }

  /**
   * Copies characters from {@code ahead} places on without consuming them, and waits only for the
   * first. Returns how many, or {@link #END}.
   */
  int peekInto(int ahead, char[] target, int from, int length) throws IOException {
    if (peek(ahead) == END) {
      return END;
    }
    int count = Math.min(length, buffered() - ahead);
    chars.getChars(at + ahead, at + ahead + count, target, from);
    return count;
  }

  /** Consumes characters that have been peeked at. */
  void skip(int count) {
    line += lineBreaks(count);
    at += count;
  }

  /** The distance to the end of the line that holds the character {@code ahead} places on. */
  int endOfLine(int ahead) throws IOException {
    int searched = ahead;
    while (peek(searched) != END) {
      int found = chars.indexOf("\n", at + searched);
      if (found >= 0) {
        return found - at;
      }
      searched = buffered();
    }
    return searched;
  }

  /** The next characters, which must have been peeked at. They are not consumed. */
  String ahead(int length) {
    return between(0, length);
  }

  /** As {@link #ahead}, without the first {@code from} characters. */
  String between(int from, int to) {
    return chars.substring(at + from, at + Math.min(to, buffered()));
  }

  String takeLine() throws IOException {
    String rest = ahead(endOfLine(0));
    skipLine(rest.length());
    return rest;
  }

  /** Consumes the rest of the line, whose length {@link #endOfLine} gave, and its line break. */
  void skipLine(int length) {
    at += length;
    if (buffered() > 0) {
      at++;
      line++;
    }
  }

  /** Whether looking this far ahead would mean waiting for a slow pipe. */
  boolean wouldBlockAt(int ahead) throws IOException {
    return ahead >= buffered() && decoder.wouldBlock();
  }

  static InvalidInputException tooLong(long line) {
    return new InvalidInputException(
        line, "the record has more than " + MAX_RECORD_CHARS + " characters");
  }

  private int buffered() {
    return chars.length() - at;
  }

  private int lineBreaks(int length) {
    int count = 0;
    for (int next = at; next < at + length; next++) {
      count += chars.charAt(next) == '\n' ? 1 : 0;
    }
    return count;
  }

  private boolean fill() throws IOException {
    if (buffered() > MAX_RECORD_CHARS) {
      throw tooLong(line);
    }
    String decoded = decoder.decode(() -> line + lineBreaks(buffered()));
    if (decoded == null) {
      return false;
    }
    chars.delete(0, at);
    at = 0;
    chars.append(normalized(decoded));
    lastDecoded = decoded.charAt(decoded.length() - 1);
    return true;
  }

  private String normalized(String decoded) {
    String text = lastDecoded == '\r' && decoded.startsWith("\n") ? decoded.substring(1) : decoded;
    if (text.indexOf('\r') >= 0) {
      text = text.replace("\r\n", "\n").replace('\r', '\n');
    }
    if (text.indexOf('\uFEFF') >= 0) {
      boolean startsLine = lastDecoded == '\n' || lastDecoded == '\r';
      text = startsLine && text.startsWith("\uFEFF") ? text.substring(1) : text;
      text = text.replace("\n\uFEFF", "\n");
    }
    return text;
  }
}
