package dev.millrace.web.rest;

import dev.millrace.broker.auth.WebAuthenticator;
import dev.millrace.config.Secret;
import dev.millrace.json.JsonFields;
import dev.millrace.security.Authentication;
import dev.millrace.security.oidc.OidcAuthenticator;
import dev.millrace.web.common.WebBackend;
import dev.millrace.web.common.WebError;
import io.vertx.core.Future;
import io.vertx.core.http.Cookie;
import io.vertx.core.http.CookieSameSite;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import java.util.Optional;

/** Logs in with a password, as the console does, tells who is logged in, and logs out. */
public record SessionRoutes(
    WebBackend backend, boolean usesTls, Optional<OidcAuthenticator> provider) {
  /** The cookie holds a session's secret, or a token that an application has put there. */
  public static final String COOKIE = "millrace_token";

  /** The console's own session, which other pages of the site must not act under. */
  private static final String CONSOLE_COOKIE = "millrace_console";

  /** Some identity providers' codes have several thousand characters. */
  public static final int MAX_BODY_BYTES = 16 << 10;

  private record Credentials(String user, Secret password) {}

  /** The console marks its requests by a header, or in the query where a browser allows none. */
  public static String cookieFor(HttpServerRequest request) {
    boolean isConsole =
        request.headers().contains("Millrace-Console") || "console".equals(request.query());
    return isConsole ? CONSOLE_COOKIE : COOKIE;
  }

  public Future<Void> describe(HttpCall call) {
    return respond(call, call.authentication());
  }

  public Future<Void> logIn(HttpCall call) {
    if (!backend.broker().authorizer().isEnabled()) {
      throw WebError.badRequest("This server asks nobody to log in");
    }
    return call.body(backend, SessionRoutes::read)
        .recover(
            cause ->
                Future.failedFuture(
                    WebError.badRequest("Send {\"user\":\"...\",\"password\":\"...\"}")))
        .compose(
            credentials ->
                backend
                    .broker()
                    .webAuthenticator()
                    .logIn(credentials.user(), credentials.password().reveal(), call.host()))
        .compose(opened -> respondOpened(call, opened));
  }

  public Future<Void> respondOpened(HttpCall call, WebAuthenticator.NewSession opened) {
    long lastsMs = opened.authentication().expiresMs() - backend.loop().nowMs();
    setCookie(call, cookieFor(call.request()), opened.secret().reveal(), (lastsMs + 999) / 1000);
    return respond(call, opened.authentication());
  }

  public Future<?> logOut(HttpCall call) {
    return backend
        .broker()
        .webAuthenticator()
        .logOut(call.principal())
        .onSuccess(
            unused -> {
              setCookie(call, cookieFor(call.request()), "", 0);
              call.response().setStatusCode(204).end();
            });
  }

  /** The errors of this method may quote the body, so they are not passed on. */
  private static Credentials read(JsonFields body) {
    return new Credentials(
        body.allow("user", "password").require("user").string(),
        new Secret(body.require("password").string()));
  }

  /** The page's own scheme counts too, since a proxy in front may be the one that speaks TLS. */
  public void setCookie(HttpCall call, String name, String value, long seconds) {
    HttpServerRequest request = call.request();
    boolean isEncrypted =
        usesTls || String.valueOf(request.getHeader(HttpHeaders.ORIGIN)).startsWith("https:");
    call.response()
        .addCookie(
            Cookie.cookie(name, value)
                .setPath("/")
                .setMaxAge(seconds)
                .setHttpOnly(true)
                .setSameSite(CookieSameSite.STRICT)
                .setSecure(isEncrypted));
  }

  private Future<Void> respond(HttpCall call, Authentication authentication) {
    return call.respond(
        200,
        json -> {
          json.field("required", backend.broker().authorizer().isEnabled());
          json.field("provider", provider.map(OidcAuthenticator::providerName).orElse(null));
          json.field("session", authentication.principal().session() != null);
          json.name("groups").beginArray();
          authentication.principal().groups().stream().sorted().forEach(json::string);
          json.endArray();
          if (authentication.principal().isAnonymous()) {
            json.field("user", null).field("expires", null);
          } else {
            json.field("user", authentication.principal().name())
                .field("expires", authentication.expiresMs());
          }
        });
  }
}
