package dev.millrace.web;

import static io.vertx.core.http.HttpMethod.DELETE;
import static io.vertx.core.http.HttpMethod.GET;
import static io.vertx.core.http.HttpMethod.PATCH;
import static io.vertx.core.http.HttpMethod.POST;
import static io.vertx.core.http.HttpMethod.PUT;

import dev.millrace.broker.PipeRequest.Action;
import dev.millrace.config.Config;
import dev.millrace.web.common.Backend;
import dev.millrace.web.common.Problem;
import dev.millrace.web.rest.Call;
import dev.millrace.web.rest.ClusterRoutes;
import dev.millrace.web.rest.GroupChanges;
import dev.millrace.web.rest.GroupRoutes;
import dev.millrace.web.rest.PipeRoutes;
import dev.millrace.web.rest.RecordRoutes;
import dev.millrace.web.rest.Replies;
import dev.millrace.web.rest.SessionRoutes;
import dev.millrace.web.rest.TopicRoutes;
import dev.millrace.web.socket.Sockets;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;

/** Every route, and what serves them on one loop. {@code openapi.json} describes the same list. */
final class Routes {
  /** A refusal that {@code action} throws, or fails with, becomes the response. */
  record Route(HttpMethod method, String path, BiFunction<Routes, Call, Future<?>> action) {
    Gate.Entry entry() {
      if (path.equals("/v1/ws") || path.equals(SESSION)) {
        return Gate.Entry.ANYONE_OR_KNOWN;
      }
      return path.startsWith("/v1/") || path.equals("/metrics")
          ? Gate.Entry.KNOWN
          : Gate.Entry.ANYONE;
    }

    boolean neverEnds() {
      return path.endsWith("/ws") || path.endsWith("/events");
    }
  }

  static final String SESSION = "/v1/session";

  private static final String NOT_RESTARTABLE =
      "The node is not ready, or stopping it now would cost the majority or a min.insync.replicas";

  static final List<Route> ALL =
      List.of(
          new Route(GET, "/health/live", (on, call) -> healthy(call)),
          new Route(
              GET,
              "/health/ready",
              (on, call) -> health(call, on.status.ready(), "The node is starting or stopping")),
          new Route(
              GET,
              "/health/restartable",
              (on, call) -> health(call, on.status.restartable(), NOT_RESTARTABLE)),
          new Route(GET, "/metrics", Routes::metrics),
          new Route(GET, "/v1/ws", Routes::upgrade),
          new Route(GET, SESSION, (on, call) -> on.sessions.describe(call)),
          new Route(POST, SESSION, (on, call) -> on.sessions.logIn(call)),
          new Route(DELETE, SESSION, (on, call) -> on.sessions.logOut(call)),
          new Route(GET, "/v1/topics", (on, call) -> on.topics.list(call)),
          new Route(POST, "/v1/topics", (on, call) -> on.topics.create(call)),
          new Route(GET, "/v1/topics/:topic", (on, call) -> on.topics.describe(call)),
          new Route(PATCH, "/v1/topics/:topic", (on, call) -> on.topics.change(call)),
          new Route(DELETE, "/v1/topics/:topic", (on, call) -> on.topics.delete(call)),
          new Route(GET, "/v1/topics/:topic/records", (on, call) -> on.records.page(call)),
          new Route(POST, "/v1/topics/:topic/records", (on, call) -> on.records.produce(call)),
          new Route(GET, "/v1/topics/:topic/events", (on, call) -> on.records.events(call)),
          new Route(GET, "/v1/groups", (on, call) -> on.groups.list(call)),
          new Route(GET, "/v1/groups/:group", (on, call) -> on.groups.describe(call)),
          new Route(DELETE, "/v1/groups/:group", (on, call) -> on.groupChanges.delete(call)),
          new Route(POST, "/v1/groups/:group/offsets", (on, call) -> on.groupChanges.move(call)),
          new Route(GET, "/v1/pipes", (on, call) -> on.pipes.list(call)),
          new Route(POST, "/v1/pipes", (on, call) -> on.pipes.create(call)),
          new Route(GET, "/v1/pipes/:pipe", (on, call) -> on.pipes.describe(call)),
          new Route(PUT, "/v1/pipes/:pipe", (on, call) -> on.pipes.replace(call)),
          new Route(DELETE, "/v1/pipes/:pipe", (on, call) -> on.pipes.delete(call)),
          new Route(
              POST, "/v1/pipes/:pipe/pause", (on, call) -> on.pipes.steer(call, Action.PAUSE)),
          new Route(
              POST, "/v1/pipes/:pipe/resume", (on, call) -> on.pipes.steer(call, Action.RESUME)),
          new Route(
              POST, "/v1/pipes/:pipe/resend", (on, call) -> on.pipes.steer(call, Action.RESEND)),
          new Route(GET, "/v1/cluster", (on, call) -> on.cluster.describe(call)),
          new Route(GET, "/console/:folder/:file", (on, call) -> on.assets.serveConsole(call)),
          file("/", "index.html"),
          file("/quakes.html", "quakes.html"),
          new Route(GET, "/millrace.js", (on, call) -> on.assets.serveJoined(call, "millrace.js")),
          file("/millrace.d.ts", "millrace.d.ts"),
          file("/openapi.json", "openapi.json"));

  private final Backend backend;
  private final WebVerticle.Status status;
  private final Sockets sockets;
  private final SessionRoutes sessions;
  private final TopicRoutes topics;
  private final RecordRoutes records;
  private final GroupRoutes groups;
  private final PipeRoutes pipes;
  private final ClusterRoutes cluster;
  private final GroupChanges groupChanges;
  private final Assets assets;

  Routes(Context context, Backend backend, WebVerticle.Status status, Config config) {
    this.backend = backend;
    this.status = status;
    sockets = new Sockets(context, backend);
    sessions = new SessionRoutes(backend, config.httpUsesTls());
    topics = new TopicRoutes(backend);
    records = new RecordRoutes(backend);
    pipes = new PipeRoutes(backend);
    groups = new GroupRoutes(backend.broker());
    cluster = new ClusterRoutes(backend.broker());
    groupChanges = new GroupChanges(backend);
    assets = new Assets(backend.loop().diskWorkers());
  }

  /** Takes leave of the clients that would never go by themselves. */
  Future<?> close() {
    records.close();
    return sockets.close();
  }

  private static Route file(String path, String name) {
    return new Route(GET, path, (on, call) -> on.assets.serve(call, name));
  }

  private static Future<?> health(Call call, BooleanSupplier isWell, String otherwise) {
    if (isWell.getAsBoolean()) {
      return healthy(call);
    }
    Replies.refuse(call.response(), new Problem(503, "unavailable", otherwise));
    return Future.succeededFuture();
  }

  private static Future<?> healthy(Call call) {
    Replies.send(call.response(), 200, json -> json.field("status", "ok"));
    return Future.succeededFuture();
  }

  private Future<?> metrics(Call call) {
    return status
        .metrics()
        .apply(backend.broker(), call.who())
        .onSuccess(
            text ->
                call.response()
                    .putHeader(HttpHeaders.CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")
                    .end(text));
  }

  private Future<?> upgrade(Call call) {
    sockets.accept(call.request(), call.grant());
    return Future.succeededFuture();
  }
}
