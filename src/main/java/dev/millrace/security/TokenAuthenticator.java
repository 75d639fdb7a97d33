package dev.millrace.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.bus.Loop;
import dev.millrace.config.Config;
import dev.millrace.config.Secret;
import dev.millrace.config.Settings;
import dev.millrace.metadata.access.ScramType;
import dev.millrace.model.BrokerException;
import dev.millrace.model.Principal;
import dev.millrace.model.StartupException;
import io.vertx.core.Future;
import io.vertx.core.json.JsonObject;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Authenticates JSON Web Tokens, for a whole node. */
public final class TokenAuthenticator {
  /**
   * Small enough that a token's frame fits the limit on a WebSocket's messages before
   * authentication.
   */
  public static final int MAX_LENGTH = 16_000;

  /** Claims whose signature is good, and the rules for their signer. */
  private record Signed(JsonObject claims, ClaimsValidator rules) {
    Authentication authenticate(String token, String host, long nowMs) {
      Authentication valid = rules.validate(claims, host, nowMs);
      List<String> ids = new ArrayList<>(List.of(TokenIds.ofToken(token)));
      Object jti = claims.getValue("jti");
      if (jti != null) {
        ids.add(TokenIds.ofJti(jti.toString()));
      }
      return new Authentication(valid.principal().withTokenIds(ids), valid.expiresMs());
    }
  }

  private final Optional<JwtKeySet> secretKey;
  private final @Nullable ProviderKeys provider;
  private final ClaimsValidator claims;
  private final ClaimsValidator providerClaims;

  /**
   * Reads the files that the config names, and throws a {@link StartupException} if one is
   * unreadable or invalid.
   */
  public TokenAuthenticator(Config config) {
    secretKey = config.tokenSecret().map(secret -> JwtKeySet.ofSecret(secret));
    claims =
        new ClaimsValidator(
            config.get(Settings.AUTH_JWT_ISSUER).orElse(null),
            config.get(Settings.AUTH_JWT_AUDIENCE).orElse(null),
            "",
            new GroupClaims(config.get(Settings.AUTH_JWT_GROUPS_CLAIM)));
    providerClaims =
        config.get(Settings.AUTH_JWT_SUBJECTS_ARE_USERS)
            ? claims
            : new ClaimsValidator(
                claims.issuer(),
                claims.audience(),
                Principal.PROVIDER_PREFIX,
                claims.groupClaims());
    Optional<Path> file = config.get(Settings.AUTH_JWT_KEYS);
    Optional<URI> url = config.get(Settings.AUTH_JWT_KEYS_URL);
    if (file.isPresent() && url.isPresent()) {
      throw new StartupException("Set only one of auth.jwt.keys and auth.jwt.keys-url");
    }
    boolean hasProvider = file.isPresent() || url.isPresent();
    if (hasProvider && (claims.issuer() == null || claims.audience() == null)) {
      throw new StartupException(
          "An identity provider signs tokens for other services too: set auth.jwt.issuer and auth.jwt.audience");
    }
    if ((hasProvider || secretKey.isPresent()) && !config.get(Settings.AUTH_REQUIRED)) {
      throw new StartupException(
          "Tokens and their filters would be ignored: set auth.required to true, or unset auth.jwt");
    }
    if (file.isPresent()) {
      provider = new ProviderKeys(Settings.AUTH_JWT_KEYS.key(), file.get().toUri());
      provider.readNow();
    } else {
      provider =
          url.map(source -> new ProviderKeys(Settings.AUTH_JWT_KEYS_URL.key(), source))
              .orElse(null);
    }
  }

  /** A token that a node with this secret accepts. */
  public static String sign(Secret secret, JsonObject claims) {
    Base64.Encoder base64 = Base64.getUrlEncoder().withoutPadding();
    String signed =
        base64.encodeToString("{\"alg\":\"HS256\",\"typ\":\"JWT\"}".getBytes(UTF_8))
            + "."
            + base64.encodeToString(claims.encode().getBytes(UTF_8));
    return signed
        + "."
        + base64.encodeToString(
            Scram.hmac(ScramType.SHA_256, secret.reveal().getBytes(UTF_8), signed));
  }

  /** Whether any token can be accepted. */
  public boolean isEnabled() {
    return secretKey.isPresent() || provider != null;
  }

  /** No error message quotes the token. */
  public Future<Authentication> authenticate(Loop loop, String token, String host) {
    return verify(loop, token).map(signed -> signed.authenticate(token, host, loop.nowMs()));
  }

  /** When a token that a known key has signed runs out, whether or not it is valid now. */
  public Future<Long> expiresMs(Loop loop, String token) {
    return verify(loop, token).map(signed -> ClaimsValidator.expiresMs(signed.claims()));
  }

  private Future<Signed> verify(Loop loop, String token) {
    if (token.length() > MAX_LENGTH) {
      return Future.failedFuture(
          ClaimsValidator.invalidToken("has over " + MAX_LENGTH + " characters"));
    }
    return verify(loop, token, secretKey)
        .compose(
            verified ->
                verified.isPresent()
                    ? Future.succeededFuture(new Signed(verified.get(), claims))
                    : verifyByProvider(loop, token));
  }

  private Future<Signed> verifyByProvider(Loop loop, String token) {
    return (provider == null ? verify(loop, token, Optional.empty()) : provider.verify(loop, token))
        .map(verified -> new Signed(verified.orElseThrow(this::unverifiedError), providerClaims));
  }

  private BrokerException unverifiedError() {
    return ClaimsValidator.invalidToken(
        !isEnabled()
            ? "cannot be checked: this server has no auth.jwt.secret or keys"
            : "is not signed by a key that this server knows");
  }

  private static Future<Optional<JsonObject>> verify(
      Loop loop, String token, Optional<JwtKeySet> keys) {
    return keys.isEmpty()
        ? Future.succeededFuture(Optional.empty())
        : keys.get().verifyOnWorker(loop, token);
  }
}
