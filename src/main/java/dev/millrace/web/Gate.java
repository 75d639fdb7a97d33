package dev.millrace.web;

import dev.millrace.broker.Broker;
import dev.millrace.security.Grant;
import dev.millrace.web.common.Problem;
import dev.millrace.web.rest.Replies;
import dev.millrace.web.rest.SessionRoutes;
import io.vertx.core.Future;
import io.vertx.core.http.Cookie;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.RoutingContext;

/** Finds out who makes a request, before any of its body is read. */
record Gate(Broker broker) {
  private static final String GRANT = "grant";
  private static final String BEARER = "Bearer ";

  /** Whom a route lets in. What they may then do is for the broker to say. */
  enum Entry {
    /** It shows nothing that needs hiding, so no token is looked at. */
    ANYONE,
    /** It can be used to authenticate, which a cookie that has run out must not prevent. */
    ANYONE_OR_KNOWN,
    KNOWN
  }

  /** Throws if it has run out: a client can delay its body, or the answers before, for minutes. */
  Grant grantOf(RoutingContext context, Entry entry) {
    Grant grant = context.get(GRANT, Grant.NONE);
    if (entry == Entry.KNOWN && grant.expiresMs() <= broker.loop().nowMs()) {
      throw Problem.unauthorized("The token has expired");
    }
    return grant;
  }

  void admit(RoutingContext context, Entry entry) {
    if (entry == Entry.ANYONE || !broker.authorizer().isOn()) {
      context.next();
      return;
    }
    HttpServerRequest request = context.request().pause();
    identify(request, entry)
        .onComplete(
            (grant, failure) -> {
              request.resume();
              if (failure == null) {
                context.put(GRANT, grant).next();
              } else {
                Replies.refuse(context.response(), Problem.of(failure));
              }
            });
  }

  private Future<Grant> identify(HttpServerRequest request, Entry entry) {
    String host = request.remoteAddress().hostAddress();
    String header = request.getHeader(HttpHeaders.AUTHORIZATION);
    if (header != null && header.regionMatches(true, 0, BEARER, 0, BEARER.length())) {
      return broker.logins().check(header.substring(BEARER.length()).strip(), host);
    }
    Cookie cookie = request.getCookie(SessionRoutes.COOKIE);
    Future<Grant> found =
        cookie == null
            ? Future.failedFuture(
                Problem.unauthorized(
                    "This server needs a token, as Authorization: Bearer or in the cookie "
                        + SessionRoutes.COOKIE))
            : broker.logins().check(cookie.getValue(), host);
    return entry == Entry.KNOWN ? found : found.otherwise(Grant.NONE);
  }
}
