package dev.millrace.schema.protobuf;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.math.BigDecimal;
import java.math.BigInteger;
import org.jspecify.annotations.Nullable;

/**
 * Spells decimals as JSON numbers. Each method gives null for what is no number, or too long a one.
 */
final class ProtobufDecimals {
  private static final int MAX_DIGITS = 1000;
  private static final int MAX_BYTES = 400;

  private ProtobufDecimals() {}

  /** Google's, in which no text means zero. */
  static @Nullable String spell(byte[] text) {
    try {
      return text.length > MAX_DIGITS
          ? null
          : plain(text.length == 0 ? BigDecimal.ZERO : new BigDecimal(new String(text, US_ASCII)));
    } catch (NumberFormatException wrong) {
      return null;
    }
  }

  /** Confluent's. */
  static @Nullable String spell(byte[] unscaled, int scale) {
    return unscaled.length > MAX_BYTES
        ? null
        : plain(
            new BigDecimal(
                unscaled.length == 0 ? BigInteger.ZERO : new BigInteger(unscaled), scale));
  }

  private static @Nullable String plain(BigDecimal number) {
    return Math.abs((long) number.scale()) > MAX_DIGITS ? null : number.toPlainString();
  }
}
