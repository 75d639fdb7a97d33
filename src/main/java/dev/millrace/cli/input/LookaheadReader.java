package dev.millrace.cli.input;

import java.io.IOException;
import java.nio.CharBuffer;
import java.util.Arrays;

/**
 * Reads an input's characters, with line numbers and lookahead. CRLF and CR become LF, and a
 * byte-order mark is dropped at the start of any line, since concatenated files have them there.
 */
final class LookaheadReader {
  static final int END = -1;

  /** The limit on one record's size, which keeps a missing quote from filling the heap. */
  static final int MAX_RECORD_CHARS =
      (int) Math.min(128 << 20, Runtime.getRuntime().maxMemory() / 16);

  private static final int CHUNK_CHARS = 16 << 10;

  private final InputDecoder decoder;
  private final CharBuffer chunk = CharBuffer.allocate(CHUNK_CHARS);
  private char[] chars = new char[2 * CHUNK_CHARS];
  private int at;
  private int end;
  private long line = 1;
  private long lineAtEnd = 1;
  private char lastDecoded = '\n';

  LookaheadReader(InputDecoder decoder) {
    this.decoder = decoder;
  }

  /** The line that the next character is on. */
  long line() {
    return line;
  }

  int peek(int ahead) throws IOException {
    while (ahead >= end - at) {
      if (!fill()) {
        return END;
      }
    }
    return chars[at + ahead];
  }

  /**
   * Copies characters from {@code ahead} places on without consuming them, and waits only for the
   * first. Returns how many, or {@link #END}.
   */
  int peekInto(int ahead, char[] target, int from, int length) throws IOException {
    if (peek(ahead) == END) {
      return END;
    }
    int count = Math.min(length, end - at - ahead);
    System.arraycopy(chars, at + ahead, target, from, count);
    return count;
  }

  /** Consumes characters that have been peeked at. */
  void skip(int count) {
    for (int stop = at + count; at < stop; at++) {
      line += chars[at] == '\n' ? 1 : 0;
    }
  }

  int take() throws IOException {
    int next = peek(0);
    if (next != END) {
      skip(1);
    }
    return next;
  }

  /** The distance to the end of the line that holds the character {@code ahead} places on. */
  int endOfLine(int ahead) throws IOException {
    int length = ahead;
    for (int next = peek(length); next != END && next != '\n'; next = peek(length)) {
      length++;
    }
    return length;
  }

  /** The next characters, which must have been peeked at. They are not consumed. */
  String ahead(int length) {
    return new String(chars, at, Math.min(length, end - at));
  }

  String takeLine() throws IOException {
    String rest = ahead(endOfLine(0));
    at += rest.length();
    take();
    return rest;
  }

  /** Whether looking this far ahead would mean waiting for a slow pipe. */
  boolean wouldBlockAt(int ahead) throws IOException {
    return ahead >= end - at && decoder.wouldBlock();
  }

  static InvalidInputException tooLong(long line) {
    return new InvalidInputException(
        line, "the record has more than " + MAX_RECORD_CHARS + " characters");
  }

  private boolean fill() throws IOException {
    if (end - at > MAX_RECORD_CHARS) {
      throw tooLong(line);
    }
    if (!decoder.decodeInto(chunk.clear(), lineAtEnd)) {
      return false;
    }
    if (chars.length - end < CHUNK_CHARS) {
      chars = Arrays.copyOfRange(chars, at, at + 2 * Math.max(end - at, CHUNK_CHARS));
      end -= at;
      at = 0;
    }
    for (chunk.flip(); chunk.hasRemaining(); ) {
      add(chunk.get());
    }
    return true;
  }

  private void add(char next) {
    boolean startsLine = lastDecoded == '\n' || lastDecoded == '\r';
    if (next == '\r' || (next == '\n' && lastDecoded != '\r')) {
      chars[end++] = '\n';
      lineAtEnd++;
    } else if (next != '\n' && !(next == '\uFEFF' && startsLine)) {
      chars[end++] = next;
    }
    lastDecoded = next;
  }
}
