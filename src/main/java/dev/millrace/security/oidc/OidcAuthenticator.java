package dev.millrace.security.oidc;

import dev.millrace.bus.Loop;
import dev.millrace.config.Config;
import dev.millrace.config.Settings;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Principal;
import dev.millrace.security.IdTokenVerifier;
import dev.millrace.security.LoginRateLimiter;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.json.JsonObject;
import java.net.URI;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * Authenticates people through an OpenID Connect provider, for a whole node. The provider is first
 * asked when somebody logs in, so a node starts without it. Thread-safe.
 */
public final class OidcAuthenticator {
  /** Keeps strangers from making this node flood the provider. */
  private static final long DISCOVERY_INTERVAL_MS = 2000;

  private static final int MAX_EXCHANGES = 256;

  /** What the provider has sent the browser back with: a code, or else an error. */
  public record Callback(
      LoginAttempt attempt,
      @Nullable String code,
      @Nullable String error,
      @Nullable String errorDescription) {}

  private final OidcSettings settings;
  private final ProviderErrors errors;
  private final IdTokenVerifier idTokens;
  private final LoginRateLimiter rateLimiter;
  private final Semaphore exchanges = new Semaphore(MAX_EXCHANGES);
  private @Nullable Future<ProviderClient> discovery;
  private long discoveredAtMs;

  private OidcAuthenticator(Config config, OidcSettings settings) {
    this.settings = settings;
    errors = new ProviderErrors(settings);
    idTokens = new IdTokenVerifier(config, settings.clientId());
    rateLimiter = new LoginRateLimiter(config.get(Settings.AUTH_MAX_FAILED_LOGINS));
  }

  /** Empty unless a provider is configured. May read a file. */
  public static Optional<OidcAuthenticator> of(Config config) {
    return OidcSettings.of(config).map(settings -> new OidcAuthenticator(config, settings));
  }

  /** What to call the provider on the login page. */
  public String providerName() {
    return URI.create(settings.issuer()).getHost();
  }

  /**
   * Where to send the browser. It fails if the provider is down, so that the user reads why.
   *
   * @param asksAgain whether the provider should ask who it is, even if it remembers
   */
  public Future<String> authorizationUrl(
      Vertx vertx, Loop loop, LoginAttempt attempt, boolean asksAgain) {
    return discover(vertx, loop).map(client -> client.authorizationUrl(attempt, asksAgain));
  }

  /** No error message quotes the code, a token or the client secret. */
  public Future<Principal> authenticate(Vertx vertx, Loop loop, Callback callback, String host) {
    String code = callback.code();
    if (!callback.attempt().isGenuine()) {
      return Future.failedFuture(
          new BrokerException(
              ErrorCode.SASL_AUTHENTICATION_FAILED,
              "This login was not begun in this browser, or took too long"));
    }
    if (code == null || callback.error() != null) {
      return Future.failedFuture(
          ProviderErrors.refusal(callback.error(), callback.errorDescription()));
    }
    long waitMs = rateLimiter.waitMs(host, "", loop.monotonicMs());
    if (waitMs > 0) {
      return Future.failedFuture(LoginRateLimiter.throttled(waitMs));
    }
    if (!exchanges.tryAcquire()) {
      return Future.failedFuture(
          new BrokerException(ErrorCode.REQUEST_TIMED_OUT, "Too many logins are under way"));
    }
    return discover(vertx, loop)
        .compose(
            client ->
                onLoop(loop, client.redeem(callback.attempt(), code))
                    .compose(tokens -> identify(loop, client, callback.attempt(), tokens, host)))
        .andThen(
            ended -> {
              exchanges.release();
              if (ended.failed() && !BrokerException.of(ended.cause()).code().isRetriable()) {
                rateLimiter.recordFailure(host, "", loop.monotonicMs());
              }
            });
  }

  /** Many providers keep an ID token small, and name the groups only at their UserInfo endpoint. */
  private Future<Principal> identify(
      Loop loop, ProviderClient client, LoginAttempt attempt, JsonObject tokens, String host) {
    var expected = new IdTokenVerifier.Expected(client.issuer(), client.keysUrl(), attempt.nonce());
    return idTokens
        .verify(loop, tokens.getValue("id_token"), expected, host)
        .compose(
            verified ->
                verified.lacksGroups() && client.hasUserInfo()
                    ? onLoop(loop, client.userInfo(tokens)).map(verified::withGroupsFrom)
                    : Future.succeededFuture(verified.principal()));
  }

  private synchronized Future<ProviderClient> discover(Vertx vertx, Loop loop) {
    long nowMs = loop.monotonicMs();
    if (discovery == null
        || (discovery.isComplete() && nowMs - discoveredAtMs >= DISCOVERY_INTERVAL_MS)) {
      discoveredAtMs = nowMs;
      Future<ProviderClient> found =
          vertx
              .executeBlocking(() -> ProviderClient.discover(vertx, settings), false)
              .compose(pending -> pending);
      discovery = errors.explain(found, "give its configuration");
    }
    return onLoop(loop, discovery);
  }

  /** All loops share the client, so its answers can come on any of them. */
  private static <T> Future<T> onLoop(Loop loop, Future<T> call) {
    return Future.future(
        answer -> call.onComplete(ended -> loop.execute(() -> answer.handle(ended))));
  }
}
