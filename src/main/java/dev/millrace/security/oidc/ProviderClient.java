package dev.millrace.security.oidc;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.config.Secret;
import dev.millrace.config.Settings;
import dev.millrace.security.ClaimsValidator;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.json.JsonObject;
import io.vertx.ext.auth.User;
import io.vertx.ext.auth.oauth2.OAuth2Auth;
import io.vertx.ext.auth.oauth2.OAuth2AuthorizationURL;
import io.vertx.ext.auth.oauth2.OAuth2FlowType;
import io.vertx.ext.auth.oauth2.OAuth2Options;
import io.vertx.ext.auth.oauth2.Oauth2Credentials;
import io.vertx.ext.auth.oauth2.providers.OpenIDConnectAuth;
import java.net.URI;
import java.net.URLEncoder;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Calls the endpoints that a provider's discovery document names. Only this class uses the OAuth
 * library, which so is loaded at the first login. Thread-safe.
 */
final class ProviderClient {
  private final OidcSettings settings;
  private final ProviderErrors errors;
  private final OAuth2Options options;
  private final OAuth2Auth oauth;

  private ProviderClient(Vertx vertx, OidcSettings settings, OAuth2Options discovered) {
    this.settings = settings;
    errors = new ProviderErrors(settings);
    options = discovered;
    if (issuer() == null) {
      throw new IllegalStateException("its discovery document names no issuer");
    }
    requireSafe("authorization_endpoint", options.getAuthorizationPath());
    requireSafe("token_endpoint", options.getTokenPath());
    requireSafe("jwks_uri", options.getJwkPath());
    if (hasUserInfo()) {
      requireSafe("userinfo_endpoint", options.getUserInfoPath());
    }
    // The library checks the times in UserInfo too, and by default allows for no other clock.
    options.getJWTOptions().setLeeway((int) (ClaimsValidator.SKEW_MS / 1000));
    // Without keys it decodes no token. With them it would, and would pass over an invalid one.
    oauth = OAuth2Auth.create(vertx, options);
  }

  /** Blocks while the library is loaded, but not for the provider. */
  static Future<ProviderClient> discover(Vertx vertx, OidcSettings settings) {
    var http =
        new HttpClientOptions()
            .setKeepAlive(false)
            .setConnectTimeout(settings.timeoutMs())
            .setIdleTimeoutUnit(TimeUnit.MILLISECONDS)
            // Closes what a request that has timed out leaves open.
            .setIdleTimeout(2 * settings.timeoutMs());
    var options =
        new OAuth2Options()
            .setSite(settings.issuer())
            .setClientId(settings.clientId())
            .setHttpClientOptions(http);
    setSecret(options, settings.clientSecret());
    return OpenIDConnectAuth.discover(vertx, options)
        // That stops its timer, which would fetch the keys for ever.
        .onSuccess(OAuth2Auth::close)
        .timeout(settings.timeoutMs(), TimeUnit.MILLISECONDS)
        .map(unused -> new ProviderClient(vertx, settings, options));
  }

  /** As the provider spells it in its tokens. */
  String issuer() {
    return options.getJWTOptions().getIssuer();
  }

  URI keysUrl() {
    return URI.create(options.getJwkPath());
  }

  boolean hasUserInfo() {
    return options.getUserInfoPath() != null;
  }

  String authorizationUrl(LoginAttempt attempt, boolean asksAgain) {
    var request =
        new OAuth2AuthorizationURL()
            .setScopes(settings.scopes())
            .setState(attempt.state())
            .setRedirectUri(attempt.redirectUri())
            .putAdditionalParameter("nonce", attempt.nonce())
            .putAdditionalParameter("code_challenge", attempt.codeChallenge())
            .putAdditionalParameter("code_challenge_method", "S256");
    if (asksAgain) {
      request.putAdditionalParameter("prompt", "login");
    }
    // The library adds a second question mark to an endpoint that has a query of its own.
    return oauth.authorizeURL(request).replaceFirst("(\\?[^?]*)\\?", "$1&");
  }

  /** Gives the token endpoint's answer. */
  Future<JsonObject> redeem(LoginAttempt attempt, String code) {
    var credentials =
        new Oauth2Credentials()
            .setFlow(OAuth2FlowType.AUTH_CODE)
            .setCode(code)
            .setRedirectUri(attempt.redirectUri())
            .setCodeVerifier(attempt.codeVerifier());
    return errors.explain(
        inTime(oauth.authenticate(credentials)).map(User::principal),
        "exchange the code",
        attempt.codeVerifier(),
        code);
  }

  Future<JsonObject> userInfo(JsonObject tokens) {
    return errors.explain(
        inTime(oauth.userInfo(User.create(tokens))),
        "give the user's groups",
        tokens.getString("access_token", ""));
  }

  private <T> Future<T> inTime(Future<T> call) {
    return call.timeout(settings.timeoutMs(), TimeUnit.MILLISECONDS);
  }

  /**
   * Basic authentication needs both parts form-encoded (RFC 6749 2.3.1), which the library leaves
   * out. It sends the id elsewhere too, so an id that needs encoding goes in the body instead.
   */
  private static void setSecret(OAuth2Options options, @Nullable Secret secret) {
    if (secret != null) {
      boolean isBasic =
          URLEncoder.encode(options.getClientId(), UTF_8).equals(options.getClientId());
      options
          .setUseBasicAuthorization(isBasic)
          .setClientSecret(isBasic ? URLEncoder.encode(secret.reveal(), UTF_8) : secret.reveal());
    }
  }

  private static void requireSafe(String field, @Nullable String url) {
    if (url == null || !Settings.isSafeUrl(url)) {
      throw new IllegalStateException(
          "its " + field + " is missing, or is neither https nor on loopback");
    }
  }
}
