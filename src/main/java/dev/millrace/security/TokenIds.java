package dev.millrace.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.metadata.access.ScramType;
import java.util.HexFormat;

/** The ids by which tokens are revoked. They are digests, so storing one gives nothing away. */
public final class TokenIds {
  private TokenIds() {}

  /**
   * Leaves out the signature, of which a holder can make other valid forms: by the spare bits of
   * base64, or by negating ECDSA's s.
   */
  public static String ofToken(String token) {
    return digest("token " + token.substring(0, Math.max(0, token.lastIndexOf('.'))));
  }

  /** Shared by all tokens that have this {@code jti}. */
  public static String ofJti(String jti) {
    return digest("jti " + jti);
  }

  private static String digest(String text) {
    return HexFormat.of().formatHex(Scram.hash(ScramType.SHA_256, text.getBytes(UTF_8)));
  }
}
