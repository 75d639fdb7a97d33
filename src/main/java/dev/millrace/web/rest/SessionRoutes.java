package dev.millrace.web.rest;

import dev.millrace.broker.Logins;
import dev.millrace.config.Secret;
import dev.millrace.json.JsonFields;
import dev.millrace.security.Grant;
import dev.millrace.web.common.Backend;
import dev.millrace.web.common.Problem;
import io.vertx.core.Future;
import io.vertx.core.http.Cookie;
import io.vertx.core.http.CookieSameSite;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;

/** Logging in with a password, as the console does, and out again. */
public record SessionRoutes(Backend backend, boolean usesTls) {
  /** It holds a session's secret, or a token that an application has put there. */
  public static final String COOKIE = "millrace_token";

  public static final int MAX_BODY_BYTES = 4096;

  private record Attempt(String user, Secret password) {}

  public Future<Void> describe(Call call) {
    return reply(call, call.grant());
  }

  public Future<Void> logIn(Call call) {
    if (!backend.broker().authorizer().isOn()) {
      throw Problem.badRequest("This server asks nobody to log in");
    }
    String host = call.request().remoteAddress().hostAddress();
    return call.body(backend, SessionRoutes::read)
        .recover(
            why ->
                Future.failedFuture(
                    Problem.badRequest("Send {\"user\":\"...\",\"password\":\"...\"}")))
        .compose(
            attempt ->
                backend.broker().logins().logIn(attempt.user(), attempt.password().reveal(), host))
        .compose(
            opened -> {
              setCookie(call, opened.secret().reveal(), Logins.SESSION_MS / 1000);
              return reply(call, opened.grant());
            });
  }

  public Future<?> logOut(Call call) {
    return backend
        .broker()
        .logins()
        .logOut(call.who())
        .onSuccess(
            unused -> {
              setCookie(call, "", 0);
              call.response().setStatusCode(204).end();
            });
  }

  /** Its refusals may quote the body, so they are not passed on. */
  private static Attempt read(JsonFields body) {
    return new Attempt(
        body.allow("user", "password").require("user").string(),
        new Secret(body.require("password").string()));
  }

  /** The page's own scheme counts too, since a proxy in front may be the one that speaks TLS. */
  private void setCookie(Call call, String value, long seconds) {
    HttpServerRequest request = call.request();
    boolean isEncrypted =
        usesTls || String.valueOf(request.getHeader(HttpHeaders.ORIGIN)).startsWith("https:");
    call.response()
        .addCookie(
            Cookie.cookie(COOKIE, value)
                .setPath("/")
                .setMaxAge(seconds)
                .setHttpOnly(true)
                .setSameSite(CookieSameSite.STRICT)
                .setSecure(isEncrypted));
  }

  private Future<Void> reply(Call call, Grant grant) {
    return call.reply(
        200,
        json -> {
          json.field("required", backend.broker().authorizer().isOn());
          if (grant.who().isAnonymous()) {
            json.field("user", null).field("expires", null);
          } else {
            json.field("user", grant.who().name()).field("expires", grant.expiresMs());
          }
        });
  }
}
