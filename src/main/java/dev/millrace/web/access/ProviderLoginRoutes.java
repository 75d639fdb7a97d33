package dev.millrace.web.access;

import dev.millrace.config.Secret;
import dev.millrace.json.JsonFields;
import dev.millrace.json.JsonValue;
import dev.millrace.security.Nonces;
import dev.millrace.security.oidc.LoginAttempt;
import dev.millrace.security.oidc.OidcAuthenticator;
import dev.millrace.web.common.WebBackend;
import dev.millrace.web.common.WebError;
import dev.millrace.web.rest.HttpCall;
import dev.millrace.web.rest.SessionRoutes;
import io.vertx.core.Future;
import io.vertx.core.http.Cookie;
import io.vertx.core.http.HttpHeaders;
import org.jspecify.annotations.Nullable;

/**
 * Logs in through an OpenID Connect provider. The provider sends the browser back to the page
 * itself, which passes the answer on. So the server redirects nobody, and need not know the address
 * under which a proxy shows it.
 */
public record ProviderLoginRoutes(WebBackend backend, SessionRoutes sessions) {
  private static final String COOKIE = "millrace_login";
  private static final long COOKIE_SECONDS = 1800;

  private record Start(String redirectUri, boolean asksAgain) {}

  public Future<Void> begin(HttpCall call) {
    OidcAuthenticator provider = provider();
    Secret secret = browserSecret(call);
    return call.body(backend, body -> readStart(call, body))
        .compose(
            start ->
                provider.authorizationUrl(
                    call.context().vertx(),
                    backend.loop(),
                    LoginAttempt.begin(secret, start.redirectUri()),
                    start.asksAgain()))
        .compose(
            url -> {
              sessions.setCookie(call, COOKIE, secret.reveal(), COOKIE_SECONDS);
              return call.respond(200, json -> json.field("url", url));
            });
  }

  public Future<Void> finish(HttpCall call) {
    OidcAuthenticator provider = provider();
    Secret secret = browserSecret(call);
    return call.body(backend, body -> readCallback(secret, body))
        .compose(
            callback ->
                backend
                    .broker()
                    .webAuthenticator()
                    .logInByProvider(
                        provider.authenticate(
                            call.context().vertx(), backend.loop(), callback, call.host()),
                        call.host()))
        .compose(opened -> sessions.respondOpened(call, opened));
  }

  private OidcAuthenticator provider() {
    return sessions
        .provider()
        .orElseThrow(() -> WebError.badRequest("This server has no auth.oidc.issuer to log in at"));
  }

  /** A browser keeps the one that it has, so that logins in several of its tabs can all finish. */
  private static Secret browserSecret(HttpCall call) {
    Cookie cookie = call.request().getCookie(COOKIE);
    return new Secret(
        cookie != null && Nonces.isOne(cookie.getValue()) ? cookie.getValue() : Nonces.next());
  }

  private static Start readStart(HttpCall call, JsonFields body) {
    JsonValue redirectUri = body.allow("redirectUri", "askAgain").require("redirectUri");
    String origin = call.request().getHeader(HttpHeaders.ORIGIN);
    if (origin == null || !redirectUri.string().startsWith(origin + "/")) {
      throw redirectUri.refuse("must be on the origin of the page that asks");
    }
    return new Start(
        redirectUri.string(), body.find("askAgain").map(JsonValue::bool).orElse(false));
  }

  private static OidcAuthenticator.Callback readCallback(Secret secret, JsonFields body) {
    body.allow("redirectUri", "state", "code", "error", "errorDescription");
    return new OidcAuthenticator.Callback(
        new LoginAttempt(
            secret, body.require("redirectUri").string(), body.require("state").string()),
        textOf(body, "code"),
        textOf(body, "error"),
        textOf(body, "errorDescription"));
  }

  private static @Nullable String textOf(JsonFields body, String field) {
    return body.find(field).map(JsonValue::string).filter(text -> !text.isEmpty()).orElse(null);
  }
}
