package dev.millrace.web;

import dev.millrace.audit.AuditEvent;
import dev.millrace.audit.Outcome;
import dev.millrace.broker.Broker;
import dev.millrace.model.Principal;
import dev.millrace.security.Authentication;
import dev.millrace.tls.ChannelEncryption;
import dev.millrace.web.common.WebError;
import dev.millrace.web.net.WebChannels;
import dev.millrace.web.rest.ErrorResponses;
import dev.millrace.web.rest.HttpCall;
import dev.millrace.web.rest.RegistryResponses;
import dev.millrace.web.rest.SessionRoutes;
import io.vertx.core.Future;
import io.vertx.core.http.Cookie;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.RoutingContext;
import java.security.cert.X509Certificate;
import java.util.List;

/**
 * Authenticates an HTTP request by its bearer token, cookie or certificate, before any of its body
 * is read.
 */
record HttpAuthenticator(Broker broker, TrustedProxies proxies) {
  private static final String AUTHENTICATION = "authentication";
  private static final String BEARER = "Bearer ";
  private static final String BASIC = "Basic ";

  /** Whether a route needs authentication. Authorization is left to the broker. */
  enum Requirement {
    /** The route is public, so no token is checked. */
    NONE,
    /** The route can be used to authenticate, which an expired cookie must not prevent. */
    OPTIONAL,
    REQUIRED
  }

  /**
   * Throws if the token has expired since it was checked: a client can stall a request for minutes,
   * by delaying its body or by not reading earlier responses.
   */
  HttpCall callOf(RoutingContext context, Requirement requirement) {
    String host = proxies.clientOf(context.request());
    Authentication authentication = context.get(AUTHENTICATION, Authentication.none(host));
    if (requirement == Requirement.REQUIRED
        && authentication.expiresMs() <= broker.loop().nowMs()) {
      throw WebError.unauthorized("The token has expired");
    }
    return new HttpCall(context, authentication, host);
  }

  /** For a request that the {@link OriginGuard} has refused. */
  void recordForeignRequest(HttpServerRequest request) {
    Principal client = Principal.anonymous(proxies.clientOf(request));
    broker
        .audit()
        .record(
            AuditEvent.of(client, "request.foreign", AuditEvent.CLUSTER)
                .as(Outcome.REFUSED)
                .with("host", request.getHeader(HttpHeaders.HOST))
                .with("origin", request.getHeader(HttpHeaders.ORIGIN)));
  }

  void authenticate(RoutingContext context, Requirement requirement) {
    if (requirement == Requirement.NONE || !broker.authorizer().isEnabled()) {
      context.next();
      return;
    }
    HttpServerRequest request = context.request().pause();
    identify(request, context.normalizedPath(), requirement)
        .onComplete(
            (authentication, failure) -> {
              request.resume();
              if (failure == null) {
                context.put(AUTHENTICATION, authentication).next();
              } else {
                ErrorResponses.send(context.request(), WebError.of(failure));
              }
            });
  }

  private Future<Authentication> identify(
      HttpServerRequest request, String path, Requirement requirement) {
    String host = proxies.clientOf(request);
    String header = request.getHeader(HttpHeaders.AUTHORIZATION);
    if (header != null && header.regionMatches(true, 0, BEARER, 0, BEARER.length())) {
      return broker.webAuthenticator().authenticate(header.substring(BEARER.length()), host);
    }
    if (header != null
        && header.regionMatches(true, 0, BASIC, 0, BASIC.length())
        && RegistryResponses.isRegistryPath(path)) {
      // No challenge asks for this, so no browser keeps a password and sends it for other sites.
      return broker.webAuthenticator().byBasic(header.substring(BASIC.length()), host);
    }
    Cookie own = request.getCookie(SessionRoutes.cookieFor(request));
    Cookie cookie = own == null ? request.getCookie(SessionRoutes.COOKIE) : own;
    List<X509Certificate> chain =
        ChannelEncryption.peerChain(WebChannels.channelOf(request.connection()));
    // A proxy's certificate is its own, and says nothing of its clients.
    if (cookie == null && !chain.isEmpty() && !proxies.isProxied(request)) {
      return orAnonymous(
          Future.succeededFuture()
              .map(
                  unused -> broker.certificates().authenticate(chain, host, broker.loop().nowMs())),
          requirement,
          host);
    }
    if (cookie == null && requirement == Requirement.REQUIRED) {
      broker.audit().refusedWithoutLogin(host, "HTTP");
    }
    Future<Authentication> found =
        cookie == null
            ? Future.failedFuture(
                WebError.unauthorized(
                    "This server needs a token, as Authorization: Bearer or in the cookie "
                        + SessionRoutes.COOKIE))
            : broker.webAuthenticator().authenticate(cookie.getValue(), host);
    return orAnonymous(found, requirement, host);
  }

  private static Future<Authentication> orAnonymous(
      Future<Authentication> found, Requirement requirement, String host) {
    return requirement == Requirement.REQUIRED ? found : found.otherwise(Authentication.none(host));
  }
}
