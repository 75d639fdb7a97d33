package dev.millrace.security;

import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.regex.Pattern;

/** Generates unguessable random strings. */
public final class Nonces {
  private static final SecureRandom RANDOM = new SecureRandom();
  private static final Pattern FORM = Pattern.compile("[0-9a-f]{48}");

  private Nonces() {}

  /** 192 bits, in hexadecimal. */
  public static String next() {
    byte[] bytes = new byte[24];
    RANDOM.nextBytes(bytes);
    return HexFormat.of().formatHex(bytes);
  }

  /**
   * Whether the text has the form of one. Its length is fixed, so nothing can be appended to it.
   */
  public static boolean isOne(String text) {
    return FORM.matcher(text).matches();
  }
}
