package dev.millrace.config;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.Charset;

/** Tells UTF-8, UTF-16 and UTF-32 apart by the first bytes of a text. */
public final class Unicode {
  private Unicode() {}

  /**
   * YAML's rule: a byte-order mark decides, or else the zero bytes of an ASCII first character.
   * Where the text starts in another script, the first line's end does.
   */
  public static Charset formOf(byte[] bytes) {
    if (bytes.length < 2) {
      return UTF_8;
    }
    ByteBuffer start = ByteBuffer.wrap(bytes);
    if (bytes.length >= 4 && start.getShort(0) == 0) {
      return Charset.forName("UTF-32BE");
    }
    if (bytes.length >= 4 && start.getShort(2) == 0) {
      return Charset.forName("UTF-32LE");
    }
    if (start.getChar(0) == 0xFEFF || bytes[0] == 0) {
      return UTF_16BE;
    }
    if (start.getChar(0) == 0xFFFE || bytes[1] == 0) {
      return UTF_16LE;
    }
    if (endsWideLine(start)) {
      return UTF_16BE;
    }
    return endsWideLine(start.order(ByteOrder.LITTLE_ENDIAN)) ? UTF_16LE : UTF_8;
  }

  /** Whether a 16-bit line feed comes, after bytes that are no text in UTF-8. */
  private static boolean endsWideLine(ByteBuffer bytes) {
    for (int at = 0; at + 1 < bytes.limit(); at += 2) {
      if (bytes.getChar(at) == '\n') {
        return UTF_8
            .decode(bytes.slice(0, at))
            .chars()
            .anyMatch(c -> c == 0xFFFD || c < '\t' || (c > '\r' && c < 0x1B));
      }
    }
    return false;
  }
}
