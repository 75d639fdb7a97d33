package dev.millrace.web;

import dev.millrace.json.JsonValue;
import dev.millrace.web.Routes.Route;
import dev.millrace.web.common.Limits;
import dev.millrace.web.common.Problem;
import dev.millrace.web.net.WebChannel;
import dev.millrace.web.rest.Call;
import dev.millrace.web.rest.Replies;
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
import java.util.stream.Collectors;

/** Leads each request past the guards to its route, and gives every error the same form. */
final class Routing {
  private Routing() {}

  static Router router(Vertx vertx, Guard guard, Gate gate, Routes routes, Limits limits) {
    Router router = Router.router(vertx);
    router.route().handler(guard::admit).failureHandler(context -> refuse(context, limits));
    BodyHandler body = BodyHandler.create(false).setBodyLimit(limits.requestBytes());
    BodyHandler loginBody = BodyHandler.create(false).setBodyLimit(SessionRoutes.MAX_BODY_BYTES);
    for (Route route : Routes.ALL) {
      match(router, route).handler(context -> gate.admit(context, route.entry()));
      if (List.of(HttpMethod.POST, HttpMethod.PUT, HttpMethod.PATCH).contains(route.method())) {
        router.route(route.method(), route.path()).handler(Guard::requireJson);
        router
            .route(route.method(), route.path())
            .handler(route.path().equals(Routes.SESSION) ? loginBody : body);
      }
      match(router, route).handler(context -> run(route, routes, gate, context));
    }
    Routes.ALL.stream()
        .collect(
            Collectors.groupingBy(
                Route::path,
                Collectors.mapping(route -> route.method().name(), Collectors.joining(", "))))
        .forEach(
            (path, methods) ->
                router.route(path).handler(context -> refuseMethod(context, methods)));
    router.route().handler(Routing::refusePath);
    // For the requests that fail before any route is chosen.
    router.errorHandler(400, context -> refuse(context, limits));
    router.errorHandler(404, Routing::refusePath);
    return router;
  }

  /** For what is not HTTP, or has too long a URL or headers. */
  static void refuseMalformed(HttpServerRequest request) {
    Throwable cause = request.decoderResult().cause();
    String reason = cause == null ? "" : ": " + JsonValue.quote(String.valueOf(cause.getMessage()));
    request.response().putHeader(HttpHeaders.CONNECTION, HttpHeaders.CLOSE);
    Replies.refuse(
        request.response(), new Problem(400, "bad_request", "The request cannot be read" + reason));
    request.connection().close();
  }

  private static io.vertx.ext.web.Route match(Router router, Route route) {
    var match = router.route(route.method(), route.path());
    return route.method().equals(HttpMethod.GET) && !route.neverEnds()
        ? match.method(HttpMethod.HEAD)
        : match;
  }

  private static void run(Route route, Routes routes, Gate gate, RoutingContext context) {
    // A client can send requests ahead, and leave the earlier answers unread.
    if (!WebChannel.hasRoom(
        context.request().connection(), () -> run(route, routes, gate, context))) {
      return;
    }
    Future.succeededFuture()
        .map(unused -> new Call(context, gate.grantOf(context, route.entry())))
        .compose(call -> route.action().apply(routes, call))
        .onFailure(why -> Replies.refuse(context.response(), Problem.of(why)));
  }

  private static void refuse(RoutingContext context, Limits limits) {
    Throwable failure = context.failure();
    int status = context.statusCode();
    if (failure instanceof HttpClosedException || failure instanceof IOException) {
      return;
    }
    if (status == 404) {
      refusePath(context);
      return;
    }
    if (status == 413) {
      int most =
          context.normalizedPath().startsWith(Routes.SESSION)
              ? SessionRoutes.MAX_BODY_BYTES
              : limits.requestBytes();
      failure = Problem.tooLarge("A request's body can have at most " + most + " bytes");
    } else if (failure == null || status < 500) {
      failure = Problem.badRequest("The request's path, headers or body cannot be read");
    }
    Replies.refuse(context.response(), Problem.of(failure));
  }

  private static void refuseMethod(RoutingContext context, String methods) {
    context.response().putHeader(HttpHeaders.ALLOW, methods);
    Replies.refuse(
        context.response(), new Problem(405, "bad_request", "This route takes only " + methods));
  }

  static void refusePath(RoutingContext context) {
    String path = JsonValue.quote(String.valueOf(context.request().path()));
    Replies.refuse(
        context.response(),
        new Problem(404, "not_found", "There is no route " + path + "; /openapi.json lists them"));
  }
}
