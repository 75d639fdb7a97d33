package dev.millrace.config;

import java.io.ByteArrayInputStream;
import java.io.CharConversionException;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.charset.Charset;
import org.snakeyaml.engine.v2.api.YamlUnicodeReader;

/**
 * Decodes the small files that operators write: settings, secrets and keys. They are UTF-8, unless
 * a byte-order mark says UTF-16 or UTF-32, as Notepad and PowerShell write.
 */
public final class TextDecoder {
  private TextDecoder() {}

  /**
   * The text, without its byte-order mark.
   *
   * @throws CharConversionException if the bytes are not text. The message names the line, and
   *     quotes nothing, since the file may hold a secret.
   */
  public static String decode(byte[] bytes) throws CharConversionException {
    // Despite its name, this reader has nothing to do with YAML. It throws on malformed bytes.
    var reader = new YamlUnicodeReader(new ByteArrayInputStream(bytes));
    var decoded = new StringWriter();
    try {
      reader.transferTo(decoded);
    } catch (IOException malformed) {
      throw notText(bytes, reader.getEncoding());
    }
    String text = decoded.toString();
    // UTF-16 without a byte-order mark can pass for UTF-8, and must not become a wrong password.
    if (text.indexOf('\0') >= 0) {
      throw notText(bytes, reader.getEncoding());
    }
    return text;
  }

  private static CharConversionException notText(byte[] bytes, Charset charset) {
    long line =
        1
            + new String(bytes, charset)
                .lines()
                .takeWhile(each -> !each.contains("\uFFFD") && !each.contains("\0"))
                .count();
    return new CharConversionException(
        "line %d: this is not %s text; save the file as UTF-8".formatted(line, charset));
  }
}
