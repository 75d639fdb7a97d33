package dev.millrace.security;

import java.security.SecureRandom;
import java.util.HexFormat;

/** Generates unguessable random strings. */
final class Nonces {
  private static final SecureRandom RANDOM = new SecureRandom();

  private Nonces() {}

  /** 192 bits, in hexadecimal. */
  static String next() {
    byte[] bytes = new byte[24];
    RANDOM.nextBytes(bytes);
    return HexFormat.of().formatHex(bytes);
  }
}
