package dev.millrace.web;

import dev.millrace.json.JsonValue;
import dev.millrace.web.RouteTable.Route;
import dev.millrace.web.common.WebError;
import dev.millrace.web.common.WebLimits;
import dev.millrace.web.net.WebChannel;
import dev.millrace.web.rest.ErrorResponses;
import dev.millrace.web.rest.JsonResponses;
import dev.millrace.web.rest.SessionRoutes;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClosedException;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import io.vertx.ext.web.handler.BodyHandler;
import java.io.IOException;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Builds the router: the origin check, authentication and the body limit come before each route,
 * and every error gets the same JSON form.
 */
final class RouterFactory {
  private RouterFactory() {}

  static Router router(
      Vertx vertx,
      OriginGuard guard,
      HttpAuthenticator authenticator,
      RouteTable routes,
      WebLimits limits,
      BooleanSupplier isStale) {
    Router router = Router.router(vertx);
    router
        .route()
        .handler(context -> guard.check(context, authenticator::recordForeignRequest))
        .failureHandler(context -> handleFailure(context, limits));
    router.route("/v1/*").handler(context -> markIfStale(context, isStale));
    var decoder = new BodyDecoder(authenticator.broker().loop());
    List<Route> all = Stream.concat(RouteTable.ALL.stream(), RouteTable.REGISTRY.stream()).toList();
    for (Route route : all) {
      match(router, route)
          .handler(context -> authenticator.authenticate(context, route.requirement()));
      if (List.of(HttpMethod.POST, HttpMethod.PUT, HttpMethod.PATCH).contains(route.method())) {
        int maxBytes =
            RouteTable.isLogin(route.path()) ? SessionRoutes.MAX_BODY_BYTES : limits.requestBytes();
        match(router, route)
            .handler(OriginGuard::requireJson)
            .handler(BodyDecoder::requireKnownEncoding);
        match(router, route)
            .handler(BodyHandler.create(false).setBodyLimit(maxBytes))
            .handler(context -> decoder.decode(context, maxBytes));
      }
      match(router, route).handler(context -> run(route, routes, authenticator, context));
    }
    all.stream()
        .collect(
            Collectors.groupingBy(
                Route::path,
                Collectors.mapping(route -> route.method().name(), Collectors.joining(", "))))
        .forEach(
            (path, methods) ->
                router.route(path).handler(context -> rejectMethod(context, methods)));
    router.route().handler(JsonResponses::sendUnknownRoute);
    // For the requests that fail before any route is chosen.
    router.errorHandler(400, context -> handleFailure(context, limits));
    router.errorHandler(404, JsonResponses::sendUnknownRoute);
    return router;
  }

  /** Handles a request that is not HTTP, or whose URL or headers are too long. */
  static void rejectMalformed(HttpServerRequest request) {
    Throwable cause = request.decoderResult().cause();
    String reason = cause == null ? "" : ": " + JsonValue.quote(String.valueOf(cause.getMessage()));
    request.response().putHeader(HttpHeaders.CONNECTION, HttpHeaders.CLOSE);
    JsonResponses.sendError(
        request.response(),
        new WebError(400, "bad_request", "The request cannot be read" + reason));
    request.connection().close();
  }

  /** A node that is cut off still answers from what it last knew. */
  private static void markIfStale(RoutingContext context, BooleanSupplier isStale) {
    if (isStale.getAsBoolean()) {
      context.response().putHeader("Millrace-Stale", "no-majority");
    }
    context.next();
  }

  private static io.vertx.ext.web.Route match(Router router, Route route) {
    var match = router.route(route.method(), route.path());
    return route.method().equals(HttpMethod.GET) && !route.isStreaming()
        ? match.method(HttpMethod.HEAD)
        : match;
  }

  private static void run(
      Route route, RouteTable routes, HttpAuthenticator authenticator, RoutingContext context) {
    // A client can pipeline requests and leave the earlier responses unread.
    if (!WebChannel.hasRoom(
        context.request().connection(), () -> run(route, routes, authenticator, context))) {
      return;
    }
    Future.succeededFuture()
        .map(unused -> authenticator.callOf(context, route.requirement()))
        .compose(call -> route.action().apply(routes, call))
        .onFailure(cause -> ErrorResponses.send(context.request(), WebError.of(cause)));
  }

  private static void handleFailure(RoutingContext context, WebLimits limits) {
    Throwable failure = context.failure();
    int status = context.statusCode();
    if (failure instanceof HttpClosedException || failure instanceof IOException) {
      return;
    }
    if (status == 404) {
      JsonResponses.sendUnknownRoute(context);
      return;
    }
    if (status == 413) {
      int maxBytes =
          RouteTable.isLogin(context.normalizedPath())
              ? SessionRoutes.MAX_BODY_BYTES
              : limits.requestBytes();
      failure = WebError.tooLarge("A request's body can have at most " + maxBytes + " bytes");
    } else if (failure == null || status < 500) {
      failure = WebError.badRequest("The request's path, headers or body cannot be read");
    }
    ErrorResponses.send(context.request(), WebError.of(failure));
  }

  private static void rejectMethod(RoutingContext context, String methods) {
    context.response().putHeader(HttpHeaders.ALLOW, methods);
    ErrorResponses.send(
        context.request(), new WebError(405, "bad_request", "This route takes only " + methods));
  }
}
