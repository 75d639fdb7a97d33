package dev.millrace.cli.input;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decodes an input as its bytes arrive: in the encoding that was given, or that its byte-order mark
 * names, or else as UTF-8. Malformed bytes are an error, never U+FFFD. No code page is guessed,
 * since the same bytes are "São" in one and "Săo" in another.
 */
final class InputDecoder {
  private static final int READ_BYTES = 64 << 10;
  private static final int IDLE_MS = 200;

  /** The magic numbers of files that are often given by mistake, and what to do about each. */
  private static final Map<String, String> BINARY_FORMATS =
      Map.of(
          "PK\u0003\u0004", "this is a workbook or a zip archive; save it as CSV, or unpack it",
          "\u00D0\u00CF\u0011\u00E0", "this is an Excel workbook; save it as CSV",
          "\u001F\u008B", "this is compressed with gzip; pipe it through gunzip");

  private static final String NAME_THE_CODE_PAGE =
      "save the file as UTF-8, or name its encoding. Excel's is --encoding windows-1252 in Western"
          + " Europe and the Americas, windows-1250 in Central Europe, windows-1251 for Cyrillic"
          + " and windows-1254 for Turkish";

  private static final String ZERO_BYTE =
      "this has a zero byte, as UTF-16 does; save the whole file as UTF-8, or name its encoding"
          + " with --encoding";

  private final InputStream in;
  private final CharsetDecoder decoder;
  private final boolean isAssumedUtf8;

  /** The bytes that are not decoded yet. */
  private final ByteBuffer bytes = ByteBuffer.allocate(READ_BYTES).flip();

  private boolean ended;

  /** Whether a zero byte follows {@link #bytes}. */
  private boolean isAtZeroByte;

  InputDecoder(InputStream in, @Nullable Charset encoding) throws IOException {
    this.in = in;
    // Four bytes hold any magic number, but a shorter first line must not wait for more.
    while (!ended
        && bytes.remaining() < 4
        && IntStream.range(0, bytes.limit()).noneMatch(this::isLineEnd)) {
      readMore();
    }
    String start = new String(bytes.array(), 0, bytes.limit(), ISO_8859_1);
    BINARY_FORMATS.forEach(
        (magic, advice) -> {
          if (start.startsWith(magic)) {
            throw new InvalidInputException(1, advice);
          }
        });
    decoder = (encoding != null ? encoding : markedEncoding(start)).newDecoder();
    isAssumedUtf8 = encoding == null && decoder.charset().equals(UTF_8);
    stopAtZeroByte();
  }

  /**
   * Appends at least one character, or returns false at the end of the input.
   *
   * @param line the line that the next character is on, for errors
   */
  boolean decodeInto(CharBuffer chars, long line) throws IOException {
    int from = chars.position();
    while (true) {
      boolean malformed = decoder.decode(bytes, chars, ended).isError();
      if (chars.position() > from) {
        return true;
      } else if (malformed) {
        throw new InvalidInputException(
            line, "this is not " + decoder.charset() + " text; " + NAME_THE_CODE_PAGE);
      } else if (isAtZeroByte) {
        throw new InvalidInputException(line, ZERO_BYTE);
      } else if (ended) {
        return false;
      }
      bytes.compact().flip();
      readMore();
      stopAtZeroByte();
    }
  }

  /** Whether nothing arrives for a moment, as on a slow pipe. */
  boolean wouldBlock() throws IOException {
    for (int waited = 0; waited < IDLE_MS; waited += 10) {
      if (ended || bytes.hasRemaining() || in.available() > 0) {
        return false;
      }
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
    }
    return true;
  }

  private static Charset markedEncoding(String start) {
    return Stream.of("UTF-32LE", "UTF-32BE", "UTF-16LE", "UTF-16BE")
        .map(Charset::forName)
        .filter(charset -> start.startsWith(new String("\uFEFF".getBytes(charset), ISO_8859_1)))
        .findFirst()
        .orElse(UTF_8);
  }

  /**
   * Zero bytes are valid UTF-8, so UTF-16 would pass where it lacks its mark, as when PowerShell
   * appends it to a file. A line end straight before one is half a character, and ends no record.
   */
  private void stopAtZeroByte() {
    for (int at = 0; isAssumedUtf8 && at < bytes.limit(); at++) {
      if (bytes.get(at) == 0) {
        isAtZeroByte = true;
        bytes.limit(at > 0 && isLineEnd(at - 1) ? at - 1 : at);
      }
    }
  }

  private boolean isLineEnd(int at) {
    return bytes.get(at) == '\n' || bytes.get(at) == '\r';
  }

  private void readMore() throws IOException {
    int count = in.read(bytes.array(), bytes.limit(), bytes.capacity() - bytes.limit());
    ended = count < 0;
    bytes.limit(bytes.limit() + Math.max(count, 0));
  }
}
