package dev.millrace.security;

import dev.millrace.bus.Loop;
import dev.millrace.config.Secret;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import io.vertx.ext.auth.JWTOptions;
import io.vertx.ext.auth.PubSecKeyOptions;
import io.vertx.ext.auth.authentication.TokenCredentials;
import io.vertx.ext.auth.jwt.JWTAuth;
import io.vertx.ext.auth.jwt.JWTAuthOptions;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PublicKey;
import java.security.cert.CertificateFactory;
import java.security.interfaces.ECPublicKey;
import java.security.spec.InvalidKeySpecException;
import java.security.spec.X509EncodedKeySpec;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Keys that verify tokens' signatures. Each key has one algorithm, whatever a token's header asks
 * for, and an identity provider's keys may have only public-key algorithms.
 */
final class JwtKeySet {
  private static final Pattern PEM =
      Pattern.compile("-----BEGIN (PUBLIC KEY|CERTIFICATE)-----[^-]+-----END \\1-----");
  private static final Set<String> PUBLIC_ALGORITHMS =
      Set.of(
          "RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA");
  private static final Map<String, String> BY_CURVE =
      Map.of("P-256", "ES256", "P-384", "ES384", "P-521", "ES512", "Ed25519", "EdDSA");

  /** Requires a signature, because Vert.x accepts unsigned tokens when it has no usable key. */
  private static final Pattern SIGNED = Pattern.compile("[\\w-]+\\.[\\w-]+\\.[\\w-]+");

  private final JWTAuth verifier;

  private JwtKeySet(JWTAuthOptions options) {
    // A Vertx instance is needed only to read a key store. ClaimsValidator checks the times.
    verifier =
        JWTAuth.create(null, options.setJWTOptions(new JWTOptions().setIgnoreExpiration(true)));
  }

  static JwtKeySet ofSecret(Secret secret) {
    return new JwtKeySet(
        new JWTAuthOptions()
            .addPubSecKey(new PubSecKeyOptions().setAlgorithm("HS256").setBuffer(secret.reveal())));
  }

  /** From a JWKS, or from public keys and certificates as PEM. */
  static JwtKeySet parse(String text) throws IOException {
    var options = new JWTAuthOptions();
    try {
      if (text.strip().startsWith("{")) {
        new JsonObject(text).getJsonArray("keys").forEach(key -> addJwk((JsonObject) key, options));
      } else {
        for (Matcher block = PEM.matcher(text); block.find(); ) {
          options.addPubSecKey(
              new PubSecKeyOptions().setAlgorithm(algorithmOf(block)).setBuffer(block.group()));
        }
      }
      if (options.getJwks() == null && options.getPubSecKeys() == null) {
        throw new IOException("it has no public key for signatures, as PEM or JWKS");
      }
      return new JwtKeySet(options);
    } catch (GeneralSecurityException | RuntimeException e) {
      // The cause may quote the text, which by mistake may be a private key.
      throw new IOException("it is not a JWKS, or RSA, EC or Ed25519 public keys as PEM");
    }
  }

  /**
   * The token's claims, or null unless one of these keys signed it. CPU-heavy: call it on a worker.
   */
  @Nullable JsonObject verify(String token) {
    if (!SIGNED.matcher(token).matches()) {
      return null;
    }
    try {
      var user = verifier.authenticate(new TokenCredentials(token)).result();
      if (user == null) {
        return null;
      }
      if (headerOf(token).containsKey("crit")) {
        throw ClaimsValidator.invalidToken("needs an extension (crit) that this server lacks");
      }
      return user.attributes().getJsonObject("accessToken");
    } catch (ClassCastException timesAreNotNumbers) {
      throw ClaimsValidator.invalidToken("has an exp, iat or nbf that is not seconds since 1970");
    }
  }

  Future<Optional<JsonObject>> verifyOnWorker(Loop loop, String token) {
    return loop.computeWorkers().run(() -> Optional.ofNullable(verify(token)));
  }

  private static JsonObject headerOf(String token) {
    String encoded = token.substring(0, token.indexOf('.'));
    return new JsonObject(Buffer.buffer(Base64.getUrlDecoder().decode(encoded)));
  }

  private static void addJwk(JsonObject key, JWTAuthOptions options) {
    String defaultAlgorithm =
        "RSA".equals(key.getString("kty"))
            ? "RS256"
            : BY_CURVE.getOrDefault(key.getString("crv", ""), "");
    String algorithm = key.getString("alg", defaultAlgorithm);
    if (PUBLIC_ALGORITHMS.contains(algorithm) && key.getString("use", "sig").equals("sig")) {
      // A certificate adds nothing to a key from a trusted source, and may have expired.
      if (key.containsKey("n") || key.containsKey("x")) {
        key.remove("x5c");
      }
      options.addJwk(key.put("alg", algorithm));
    }
  }

  private static String algorithmOf(Matcher pem) throws GeneralSecurityException {
    byte[] der = Base64.getMimeDecoder().decode(pem.group().replaceAll("-----[A-Z ]+-----", ""));
    if (pem.group(1).equals("CERTIFICATE")) {
      der =
          CertificateFactory.getInstance("X.509")
              .generateCertificate(new ByteArrayInputStream(der))
              .getPublicKey()
              .getEncoded();
    }
    for (String keyType : List.of("RSA", "EC", "Ed25519")) {
      try {
        PublicKey key = KeyFactory.getInstance(keyType).generatePublic(new X509EncodedKeySpec(der));
        if (key instanceof ECPublicKey ecKey) {
          return "ES" + Math.min(512, ecKey.getParams().getCurve().getField().getFieldSize());
        }
        return keyType.equals("RSA") ? "RS256" : "EdDSA";
      } catch (InvalidKeySpecException otherKeyType) {
        // The next kind may fit.
      }
    }
    throw new InvalidKeySpecException();
  }
}
