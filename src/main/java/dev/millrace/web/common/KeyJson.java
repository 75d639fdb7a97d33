package dev.millrace.web.common;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Base64;
import org.jspecify.annotations.Nullable;

/** A key as a request names it: as text, or in base64. */
public final class KeyJson {
  private KeyJson() {}

  public static byte[] keyOf(@Nullable String text, @Nullable String base64) {
    if (text != null && base64 == null) {
      return text.getBytes(UTF_8);
    }
    if (text != null || base64 == null) {
      throw WebError.badRequest("Give exactly one of key and keyBase64");
    }
    try {
      return Base64.getDecoder().decode(base64);
    } catch (IllegalArgumentException wrong) {
      throw WebError.badRequest("keyBase64 is not base64");
    }
  }
}
