package dev.millrace.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.bus.Loop;
import dev.millrace.config.Config;
import dev.millrace.config.Secret;
import dev.millrace.config.Settings;
import dev.millrace.metadata.access.ScramType;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import dev.millrace.model.StartupException;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.json.JsonObject;
import java.net.URI;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Checks JSON Web Tokens, for a whole node. */
public final class Tokens {
  /** With its envelope it fits the largest message that a WebSocket may send before it is known. */
  public static final int MAX_LENGTH = 16_000;

  private final Optional<KeySet> shared;
  private final @Nullable ProviderKeys provider;
  private final Claims claims;

  /**
   * It reads the files that the config names, and throws a {@link StartupException} if they will
   * not do.
   */
  public Tokens(Config config) {
    shared = config.tokenSecret().map(secret -> KeySet.ofSecret(secret));
    claims =
        new Claims(
            config.get(Settings.AUTH_JWT_ISSUER).orElse(null),
            config.get(Settings.AUTH_JWT_AUDIENCE).orElse(null));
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
    if ((hasProvider || shared.isPresent()) && !config.get(Settings.AUTH_REQUIRED)) {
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

  /** No refusal quotes the token. */
  public Future<Grant> check(Loop loop, String token, String host) {
    if (token.length() > MAX_LENGTH) {
      return Future.failedFuture(Claims.refuse("has over " + MAX_LENGTH + " characters"));
    }
    return open(loop, token, shared)
        .compose(found -> orByProvider(loop, token, found, false))
        .compose(found -> orByProvider(loop, token, found, true))
        .map(found -> claims.read(found.orElseThrow(this::unsigned), host, loop.nowMs()));
  }

  private Refusal unsigned() {
    return Claims.refuse(
        shared.isEmpty() && provider == null
            ? "cannot be checked: this server has no auth.jwt.secret or keys"
            : "is not signed by a key that this server knows");
  }

  private Future<Optional<JsonObject>> orByProvider(
      Loop loop, String token, Optional<JsonObject> found, boolean suspectsNewKey) {
    if (found.isPresent() || provider == null) {
      return Future.succeededFuture(found);
    }
    Promise<Optional<KeySet>> keys = Promise.promise();
    var unused =
        provider
            .get(loop.steadyMs(), suspectsNewKey)
            .thenAccept(set -> loop.execute(() -> keys.complete(set)));
    return keys.future()
        .compose(
            set ->
                set.isPresent()
                    ? open(loop, token, set)
                    : Future.failedFuture(
                        new Refusal(
                            ErrorCode.REQUEST_TIMED_OUT,
                            "The identity provider's keys cannot be fetched")));
  }

  private static Future<Optional<JsonObject>> open(Loop loop, String token, Optional<KeySet> keys) {
    return keys.isEmpty()
        ? Future.succeededFuture(Optional.empty())
        : loop.computeWorkers().run(() -> Optional.ofNullable(keys.get().open(token)));
  }
}
