package dev.millrace.security.oidc;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.HashCode;
import com.google.common.hash.Hashing;
import dev.millrace.config.Secret;
import dev.millrace.security.Nonces;
import java.security.MessageDigest;
import java.util.Base64;

/**
 * One trip of a browser to the provider and back. Its state, nonce and PKCE verifier all derive
 * from a secret in that browser's cookie. So no other browser can finish it, any node can, and no
 * node holds anything for those who never come back.
 */
public record LoginAttempt(Secret browserSecret, String redirectUri, String state) {
  public static LoginAttempt begin(Secret browserSecret, String redirectUri) {
    String id = Nonces.next();
    return new LoginAttempt(browserSecret, redirectUri, stateOf(browserSecret, redirectUri, id));
  }

  /** Whether the state was made for this browser and this address. */
  boolean isGenuine() {
    String expected = stateOf(browserSecret, redirectUri, state.split("\\.", 2)[0]);
    return MessageDigest.isEqual(expected.getBytes(UTF_8), state.getBytes(UTF_8));
  }

  String nonce() {
    return derive(browserSecret, "nonce " + state);
  }

  String codeVerifier() {
    return derive(browserSecret, "verifier " + state);
  }

  /** By the method S256. */
  String codeChallenge() {
    return encode(Hashing.sha256().hashString(codeVerifier(), UTF_8));
  }

  private static String stateOf(Secret secret, String redirectUri, String id) {
    return id + "." + derive(secret, "state " + id + "." + redirectUri);
  }

  private static String derive(Secret secret, String text) {
    return encode(Hashing.hmacSha256(secret.reveal().getBytes(UTF_8)).hashString(text, UTF_8));
  }

  private static String encode(HashCode hash) {
    return Base64.getUrlEncoder().withoutPadding().encodeToString(hash.asBytes());
  }
}
