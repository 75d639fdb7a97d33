package dev.millrace.web;

import dev.millrace.config.Config;
import dev.millrace.config.Settings;
import dev.millrace.json.JsonValue;
import dev.millrace.web.common.WebError;
import dev.millrace.web.rest.ErrorResponses;
import dev.millrace.web.rest.JsonResponses;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.RoutingContext;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Rejects requests from other sites' pages (CORS, CSRF and DNS rebinding), which a visitor's
 * browser would otherwise send to this server.
 */
final class OriginGuard {
  /** The schema registry's clients name their own kinds of JSON. */
  private static final Pattern JSON_TYPES =
      Pattern.compile("(?i)\\s*application/(vnd\\.schemaregistry(\\.v1)?\\+)?json\\s*(;.*)?");

  private static final Pattern ORIGIN = Pattern.compile("(https?)://([^/@]+)");
  private static final Pattern AUTHORITY =
      Pattern.compile("(?:\\[([0-9a-f:.]+)]|([^:\\[\\]]+))(?::\\d*)?");
  private static final Pattern LOCAL =
      Pattern.compile("([a-z0-9.-]+\\.)?localhost\\.?|127(\\.\\d{1,3}){3}|::1");
  private static final Pattern PROBE = Pattern.compile("/health/[a-z]+/?");

  private final String boundHost;
  private final boolean isLoopback;
  private final List<String> allowedOrigins;
  private final List<String> allowedHosts;

  /** May block, to resolve the listener's host name. */
  OriginGuard(Config config) {
    boundHost = config.httpHost().toLowerCase(Locale.ROOT);
    isLoopback = isLoopback(boundHost);
    allowedOrigins = config.get(Settings.HTTP_ALLOWED_ORIGINS);
    allowedHosts = config.get(Settings.HTTP_ALLOWED_HOSTS);
  }

  /** Checks the Host and Origin of every request, and answers preflights. */
  void check(RoutingContext context, Consumer<HttpServerRequest> onRefusal) {
    HttpServerRequest request = context.request();
    HttpServerResponse response = context.response();
    String host = request.getHeader(HttpHeaders.HOST);
    String origin = request.getHeader(HttpHeaders.ORIGIN);
    response.putHeader("X-Content-Type-Options", "nosniff").putHeader(HttpHeaders.VARY, "Origin");
    // A health probe may use any host name, since it learns only whether the node is up.
    if (host != null && !allowsHost(host) && !isProbe(request)) {
      onRefusal.accept(request);
      forbid(response, "the host " + JsonValue.quote(host), Settings.HTTP_ALLOWED_HOSTS.key());
    } else if (origin == null) {
      context.next();
    } else if (!allowsOrigin(origin.toLowerCase(Locale.ROOT), host)) {
      onRefusal.accept(request);
      forbid(
          response, "pages from " + JsonValue.quote(origin), Settings.HTTP_ALLOWED_ORIGINS.key());
    } else {
      response.putHeader(HttpHeaders.ACCESS_CONTROL_ALLOW_ORIGIN, origin);
      response.putHeader(HttpHeaders.ACCESS_CONTROL_ALLOW_CREDENTIALS, "true");
      response.putHeader(
          HttpHeaders.ACCESS_CONTROL_EXPOSE_HEADERS,
          "Accept-Encoding, Allow, ETag, Location, Millrace-Stale, Retry-After, WWW-Authenticate");
      if (request.method().equals(HttpMethod.OPTIONS)) {
        respondToPreflight(response);
      } else {
        context.next();
      }
    }
  }

  /** A form on any site can post text without a preflight, but not JSON. */
  static void requireJson(RoutingContext context) {
    String type = context.request().getHeader(HttpHeaders.CONTENT_TYPE);
    if (type != null && JSON_TYPES.matcher(type).matches()) {
      context.next();
    } else {
      ErrorResponses.send(
          context.request(),
          new WebError(415, "bad_request", "Send the header Content-Type: application/json"));
    }
  }

  /**
   * Stops DNS rebinding: a site that points its own name at 127.0.0.1 would pass as same-origin.
   */
  boolean allowsHost(String authority) {
    String name = hostNameOf(authority.toLowerCase(Locale.ROOT));
    return !isLoopback
        || LOCAL.matcher(name).matches()
        || name.equals(boundHost)
        || allowedHosts.contains(name);
  }

  boolean allowsOrigin(String origin, @Nullable String host) {
    Matcher parts = ORIGIN.matcher(origin);
    if (allowedOrigins.contains(origin)) {
      return true;
    }
    if (!parts.matches()) {
      return false;
    }
    // Either scheme, since a proxy in front may be the one that speaks TLS.
    String authority = parts.group(2);
    String withDefaultPort = authority + (parts.group(1).equals("https") ? ":443" : ":80");
    boolean isOwn = authority.equalsIgnoreCase(host) || withDefaultPort.equalsIgnoreCase(host);
    return isOwn || (isLoopback && LOCAL.matcher(hostNameOf(authority)).matches());
  }

  private static boolean isProbe(HttpServerRequest request) {
    return PROBE.matcher(String.valueOf(request.path())).matches();
  }

  private static String hostNameOf(String authority) {
    Matcher parts = AUTHORITY.matcher(authority);
    return parts.matches() ? parts.group(parts.group(1) == null ? 2 : 1) : "";
  }

  private static void respondToPreflight(HttpServerResponse response) {
    response
        .setStatusCode(204)
        .putHeader(HttpHeaders.ACCESS_CONTROL_ALLOW_METHODS, "GET, POST, PUT, PATCH, DELETE")
        .putHeader(
            HttpHeaders.ACCESS_CONTROL_ALLOW_HEADERS,
            "Authorization, Cache-Control, Content-Encoding, Content-Type, Idempotency-Key, "
                + "If-None-Match, Last-Event-ID")
        .putHeader(HttpHeaders.ACCESS_CONTROL_MAX_AGE, "600")
        .end();
  }

  private static void forbid(HttpServerResponse response, String what, String setting) {
    String message =
        "This server does not accept " + what + "; to allow that, add it to " + setting;
    JsonResponses.sendError(response, new WebError(403, "forbidden", message));
  }

  private static boolean isLoopback(String host) {
    try {
      return List.of(InetAddress.getAllByName(host)).get(0).isLoopbackAddress();
    } catch (UnknownHostException reportedByBind) {
      return false;
    }
  }
}
