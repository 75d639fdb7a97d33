package dev.millrace.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.metadata.access.Credential;
import dev.millrace.metadata.access.ScramType;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.Base64;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/**
 * SCRAM's computations, by RFC 5802. Like Kafka, it uses a password's UTF-8 bytes without
 * normalizing them.
 */
public final class Scram {
  public static final int MIN_ITERATIONS = 4096;
  public static final int MIN_PASSWORD_LENGTH = 8;
  private static final int MAX_ITERATIONS = 16_384;
  private static final int MAX_SALT_BYTES = 128;

  private Scram() {}

  /** From the salted password that a client sends when it sets a password. */
  public static Credential fromSalted(ScramType type, int iterations, byte[] salt, byte[] salted) {
    if (iterations < MIN_ITERATIONS || iterations > MAX_ITERATIONS) {
      throw new BrokerException(
          ErrorCode.UNACCEPTABLE_CREDENTIAL,
          "A credential has " + MIN_ITERATIONS + " to " + MAX_ITERATIONS + " iterations");
    }
    if (salt.length == 0
        || salt.length > MAX_SALT_BYTES
        || salted.length != type.bits() / Byte.SIZE) {
      throw new BrokerException(
          ErrorCode.UNACCEPTABLE_CREDENTIAL,
          "A credential has a salt of 1 to %d bytes, and a salted password of %d"
              .formatted(MAX_SALT_BYTES, type.bits() / Byte.SIZE));
    }
    return new Credential(
        type,
        iterations,
        encode(salt),
        encode(hash(type, hmac(type, salted, "Client Key"))),
        encode(hmac(type, salted, "Server Key")));
  }

  /** Slow by design: call it on a worker. */
  static Credential fromPassword(ScramType type, int iterations, byte[] salt, String password) {
    // HMAC pads its key with zeros, and Java refuses an empty one.
    Mac mac = mac(type, password.isEmpty() ? new byte[1] : password.getBytes(UTF_8));
    mac.update(salt);
    byte[] round = mac.doFinal(new byte[] {0, 0, 0, 1});
    byte[] salted = round;
    for (int i = 1; i < iterations; i++) {
      round = mac.doFinal(round);
      salted = xor(salted, round);
    }
    return fromSalted(type, iterations, salt, salted);
  }

  /** Slow by design: call it on a worker. */
  static boolean matchesPassword(Credential credential, String password) {
    Credential given =
        fromPassword(
            credential.mechanism(), credential.iterations(), decode(credential.salt()), password);
    return MessageDigest.isEqual(decode(given.storedKey()), decode(credential.storedKey()));
  }

  static boolean verifyProof(Credential credential, String authMessage, byte[] proof) {
    ScramType type = credential.mechanism();
    byte[] storedKey = decode(credential.storedKey());
    byte[] signature = hmac(type, storedKey, authMessage);
    return proof.length == signature.length
        && MessageDigest.isEqual(hash(type, xor(proof, signature)), storedKey);
  }

  static String serverSignature(Credential credential, String authMessage) {
    return encode(hmac(credential.mechanism(), decode(credential.serverKey()), authMessage));
  }

  static byte[] hmac(ScramType type, byte[] key, String text) {
    return mac(type, key).doFinal(text.getBytes(UTF_8));
  }

  static byte[] hash(ScramType type, byte[] bytes) {
    try {
      return MessageDigest.getInstance("SHA-" + type.bits()).digest(bytes);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("Every Java has SHA-2", e);
    }
  }

  static String encode(byte[] bytes) {
    return Base64.getEncoder().encodeToString(bytes);
  }

  static byte[] decode(String base64) {
    return Base64.getDecoder().decode(base64);
  }

  private static Mac mac(ScramType type, byte[] key) {
    try {
      Mac mac = Mac.getInstance("HmacSHA" + type.bits());
      mac.init(new SecretKeySpec(key, mac.getAlgorithm()));
      return mac;
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("Every Java has HMAC", e);
    }
  }

  private static byte[] xor(byte[] a, byte[] b) {
    byte[] result = new byte[a.length];
    for (int i = 0; i < a.length; i++) {
      result[i] = (byte) (a[i] ^ b[i]);
    }
    return result;
  }
}
