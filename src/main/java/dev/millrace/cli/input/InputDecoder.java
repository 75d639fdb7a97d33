package dev.millrace.cli.input;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.config.Unicode;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Turns bytes into characters, and never into a replacement character. */
final class InputDecoder {
  private static final int BUFFER_BYTES = 64 << 10;
  private static final int PAUSE_MS = 200;
  private static final Charset WINDOWS = Charset.forName("windows-1252");

  /** Western text has only these beyond ASCII, and few in a row. Other code pages give runs. */
  private static final Pattern NOT_WESTERN =
      Pattern.compile(
          "[^\\x00-\\x7FÀ-ÏÑ-Üß-ïñ-üŒœ€‘’‚“”„–—…•°µ£§©®™«»¿¡±²½ºª\u00A0]|\\P{ASCII}{4}");

  private static final Map<String, String> NOT_TEXT =
      Map.of(
          "PK\u0003\u0004", "this is a workbook or a zip archive; save it as CSV, or unpack it",
          "\u00D0\u00CF\u0011\u00E0", "this is an Excel workbook; save it as CSV",
          "\u001F\u008B", "this is compressed with gzip; pipe it through gunzip");

  private final InputStream in;
  private final Consumer<String> notices;
  private final ByteBuffer bytes = ByteBuffer.allocate(BUFFER_BYTES).flip();
  private CharsetDecoder decoder;
  private boolean mayBeWindows;
  private boolean ended;

  InputDecoder(InputStream in, @Nullable Charset given, Consumer<String> notices)
      throws IOException {
    this.in = in;
    this.notices = notices;
    // A short first line of ASCII must not wait for more.
    while (!ended && bytes.remaining() < 4 && !isShortLine()) {
      readMore();
    }
    byte[] start = Arrays.copyOf(bytes.array(), bytes.limit());
    String signature = new String(start, 0, Math.min(4, start.length), ISO_8859_1);
    NOT_TEXT.forEach(
        (magic, advice) -> {
          if (signature.startsWith(magic)) {
            throw new InvalidInputException(1, advice);
          }
        });
    Charset charset = given != null ? given : Unicode.formOf(start);
    decoder = charset.newDecoder();
    mayBeWindows = given == null && charset.equals(UTF_8);
  }

  /** Adds at least one character, unless the input has ended. The next one is on {@code line}. */
  boolean decodeInto(CharBuffer chars, long line) throws IOException {
    int from = chars.position();
    while (true) {
      int bytesFrom = bytes.position();
      boolean wrong = decoder.decode(bytes, chars, ended).isError();
      int count = chars.position() - from;
      if (count > 0) {
        // Fewer characters than bytes: the input has proved to be UTF-8.
        mayBeWindows &= count == bytes.position() - bytesFrom;
        return true;
      }
      if (wrong) {
        turnToWindows(line);
      } else if (ended) {
        return false;
      } else {
        readMore();
      }
    }
  }

  /** Whether nothing comes for a moment, as from a slow pipe. */
  boolean wouldBlock() throws IOException {
    for (int waited = 0; waited < PAUSE_MS; waited += 10) {
      if (ended || bytes.hasRemaining() || in.available() > 0) {
        return false;
      }
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
    }
    return true;
  }

  private void turnToWindows(long line) {
    String rest = WINDOWS.decode(bytes.duplicate()).toString();
    boolean isCutUtf8 = ended && rest.matches("[ÂÃâ].?");
    if (!mayBeWindows || isCutUtf8 || NOT_WESTERN.matcher(rest).find() || holdsUtf8()) {
      throw new InvalidInputException(
          line,
          "this is not %s text; save the file as UTF-8, or name its encoding with --encoding"
              .formatted(decoder.charset()));
    }
    notices.accept(
        "line %d is not UTF-8, so the input is read as Windows-1252; --encoding names another"
            .formatted(line));
    decoder = WINDOWS.newDecoder();
    mayBeWindows = false;
  }

  /** Text in two encodings is wrong in either. */
  private boolean holdsUtf8() {
    return UTF_8.decode(bytes.duplicate()).chars().anyMatch(c -> c > 0x7F && c < 0x180);
  }

  private boolean isShortLine() {
    return bytes.remaining() >= 2 && bytes.get(1) != 0 && bytes.get(bytes.limit() - 1) == '\n';
  }

  private void readMore() throws IOException {
    bytes.compact();
    int count = in.read(bytes.array(), bytes.position(), bytes.remaining());
    ended = count < 0;
    bytes.position(bytes.position() + Math.max(count, 0)).flip();
  }
}
