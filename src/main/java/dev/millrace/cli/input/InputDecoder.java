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
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.mozilla.universalchardet.UniversalDetector;

/**
 * Decodes an input as its bytes arrive. Malformed bytes are an error, never U+FFFD.
 *
 * <p>Without {@code --encoding}, the input is UTF-8 until a byte shows otherwise. If only ASCII
 * came before that byte, juniversalchardet names the encoding. So valid UTF-8 never reaches the
 * detector, and a pipe need not fill a sample before its first line is read.
 */
final class InputDecoder {
  private static final int READ_BYTES = 64 << 10;
  private static final int IDLE_MS = 200;

  /** What Excel saves CSV in, in Western Europe and the Americas. */
  private static final Charset DEFAULT_CODE_PAGE = Charset.forName("windows-1252");

  /**
   * The detector needs whole words beyond ASCII. Given only a few accents, it names no encoding for
   * one small table in ten, and takes another one in ten for Greek or Cyrillic.
   */
  private static final Pattern WORD_BEYOND_ASCII = Pattern.compile("\\P{ASCII}{4}");

  /** What Central European, Turkish and DOS letters become in Windows-1252. */
  private static final Pattern NOT_WESTERN =
      Pattern.compile("[^\\x00-\\x7FÀ-ÏÑ-Üß-ïñ-üŒœ€‘’‚“”„–—…•°µ£§©®™«»¿¡±²½ºª\u00A0]");

  /** Excel saves in none of these, and the detector often takes Windows-1251 for one of them. */
  private static final Pattern UNLIKELY_CODE_PAGE =
      Pattern.compile("KOI8-R|x-Mac.*|IBM.*|ISO-8859-5");

  /** Text has no zero byte in its first line, or straight after it, unless it is UTF-16 or 32. */
  private static final Pattern EARLY_ZERO_BYTE = Pattern.compile("[^\\n\\x00]*+\\n?\\x00");

  /** The start of a Latin letter or a punctuation mark in UTF-8, as ISO 8859-1 shows it. */
  private static final Pattern TRUNCATED_UTF_8 = Pattern.compile("[ÂÃâ].?");

  /** The magic numbers of files that are often given by mistake, and what to do about each. */
  private static final Map<String, String> BINARY_FORMATS =
      Map.of(
          "PK\u0003\u0004", "this is a workbook or a zip archive; save it as CSV, or unpack it",
          "\u00D0\u00CF\u0011\u00E0", "this is an Excel workbook; save it as CSV",
          "\u001F\u008B", "this is compressed with gzip twice; pipe it through gunzip",
          "(\u00B5/\u00FD", "this is compressed with zstd; pipe it through unzstd",
          "\u00FD7zX", "this is compressed with xz; pipe it through unxz",
          "BZh91AY&SY", "this is compressed with bzip2; pipe it through bunzip2");

  private final InputStream in;
  private final Consumer<String> notices;

  /** The bytes that are not decoded yet. The second half is room for the detector's sample. */
  private final ByteBuffer bytes = ByteBuffer.allocate(2 * READ_BYTES).flip();

  private final CharBuffer chars = CharBuffer.allocate(READ_BYTES);
  private CharsetDecoder decoder;

  /** True while no encoding was given or detected, and only ASCII has been decoded. */
  private boolean isEncodingOpen;

  private boolean ended;

  InputDecoder(InputStream in, @Nullable Charset encoding, Consumer<String> notices)
      throws IOException {
    this.in = in;
    this.notices = notices;
    decoder = (encoding == null ? UTF_8 : encoding).newDecoder();
    isEncodingOpen = encoding == null;
    // Four bytes hold any magic number, but a shorter first line must not wait for more.
    while (!ended && bytes.remaining() < 4 && !hasWholeLine()) {
      readMore();
    }
    String start = undecoded(ISO_8859_1);
    BINARY_FORMATS.forEach(
        (magic, advice) -> {
          if (start.startsWith(magic)) {
            throw new InvalidInputException(1, advice);
          }
        });
    if (isEncodingOpen && EARLY_ZERO_BYTE.matcher(start).lookingAt()) {
      // Zero bytes are valid UTF-8, so without this, UTF-16 that lacks its mark would be stored.
      Charset detected = detect();
      if (detected == null || !isUtf16Or32(detected)) {
        throw notText(1);
      }
      switchTo(detected, 1);
    }
  }

  /**
   * At least one character, or null at the end of the input.
   *
   * @param line the line that the next character is on, for errors and notices
   */
  @Nullable String decode(LongSupplier line) throws IOException {
    while (true) {
      int bytesFrom = bytes.position();
      // For valid UTF-8 this is several times as fast as a decoder, which goes by way of chars.
      String text = decoder.charset().equals(UTF_8) ? undecoded(UTF_8) : "";
      boolean malformed = false;
      if (!text.isEmpty() && text.indexOf('\uFFFD') < 0) {
        bytes.position(bytes.limit());
      } else {
        malformed = decoder.decode(bytes, chars.clear(), ended).isError();
        text = chars.flip().toString();
      }
      if (!text.isEmpty()) {
        // Fewer characters than bytes: the input has proved to be UTF-8.
        isEncodingOpen &= text.length() == bytes.position() - bytesFrom;
        return text;
      }
      if (malformed) {
        switchTo(otherEncoding(line.getAsLong()), line.getAsLong());
      } else if (ended) {
        return null;
      } else {
        bytes.compact().flip();
        readMore();
      }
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

  /** The encoding to go on in, given that the next byte is malformed in the current one. */
  private Charset otherEncoding(long line) throws IOException {
    if (!isEncodingOpen) {
      throw notText(line);
    }
    Charset detected = detect();
    if (detected != null && isUtf16Or32(detected)) {
      return detected;
    }
    if (isDamagedUtf8()) {
      throw notText(line);
    }
    if (detected == null
        || detected.equals(DEFAULT_CODE_PAGE)
        || !WORD_BEYOND_ASCII.matcher(undecoded(ISO_8859_1)).find()) {
      if (NOT_WESTERN.matcher(undecoded(DEFAULT_CODE_PAGE)).find()) {
        throw notText(line);
      }
      return DEFAULT_CODE_PAGE;
    }
    if (UNLIKELY_CODE_PAGE.matcher(detected.name()).matches()) {
      throw new InvalidInputException(
          line,
          "this is not UTF-8 text, and may be Windows-1251 or %s; name its encoding with --encoding"
              .formatted(detected));
    }
    return detected;
  }

  /** Runs the detector on what has arrived, waiting for no more than the current line's end. */
  private @Nullable Charset detect() throws IOException {
    while (!ended && bytes.limit() < bytes.capacity() && (in.available() > 0 || !hasWholeLine())) {
      readMore();
    }
    var detector = new UniversalDetector();
    detector.handleData(bytes.array(), 0, bytes.limit());
    detector.dataEnd();
    String name = detector.getDetectedCharset();
    return name != null && Charset.isSupported(name) ? Charset.forName(name) : null;
  }

  /** UTF-8 that is cut short, or mixed with lines in a code page, is wrong in any one encoding. */
  private boolean isDamagedUtf8() {
    return (ended && TRUNCATED_UTF_8.matcher(undecoded(ISO_8859_1)).matches())
        || undecoded(UTF_8)
            .lines()
            .anyMatch(line -> !line.contains("\uFFFD") && line.chars().anyMatch(c -> c > 0x7F));
  }

  private void switchTo(Charset charset, long line) {
    notices.accept(
        "line %d is not UTF-8, so the input is read as %s; --encoding names another"
            .formatted(line, charset.name().replace("windows", "Windows")));
    decoder = charset.newDecoder();
    isEncodingOpen = false;
  }

  private InvalidInputException notText(long line) {
    return new InvalidInputException(
        line,
        "this is not %s text; save the file as UTF-8, or name its encoding with --encoding"
            .formatted(decoder.charset()));
  }

  /** The detector names these only for a byte-order mark, so they are never a guess. */
  private static boolean isUtf16Or32(Charset charset) {
    return charset.name().startsWith("UTF-") && !charset.equals(UTF_8);
  }

  private boolean hasWholeLine() {
    for (int at = bytes.position(); at < bytes.limit(); at++) {
      if (bytes.get(at) == '\n' || bytes.get(at) == '\r') {
        return true;
      }
    }
    return false;
  }

  private String undecoded(Charset charset) {
    return new String(bytes.array(), bytes.position(), bytes.remaining(), charset);
  }

  private void readMore() throws IOException {
    int room = Math.min(READ_BYTES, bytes.capacity() - bytes.limit());
    int count = in.read(bytes.array(), bytes.limit(), room);
    ended = count < 0;
    bytes.limit(bytes.limit() + Math.max(count, 0));
  }
}
