package dev.millrace.web;

import static io.vertx.core.http.HttpMethod.DELETE;
import static io.vertx.core.http.HttpMethod.GET;
import static io.vertx.core.http.HttpMethod.PATCH;
import static io.vertx.core.http.HttpMethod.POST;
import static io.vertx.core.http.HttpMethod.PUT;

import dev.millrace.broker.pipe.PipeRequest.Action;
import dev.millrace.config.Config;
import dev.millrace.security.oidc.OidcAuthenticator;
import dev.millrace.web.access.AclRoutes;
import dev.millrace.web.access.ProviderLoginRoutes;
import dev.millrace.web.access.RevocationRoutes;
import dev.millrace.web.access.RightsRoutes;
import dev.millrace.web.access.UserRoutes;
import dev.millrace.web.common.WebBackend;
import dev.millrace.web.common.WebError;
import dev.millrace.web.registry.RegistryRoutes;
import dev.millrace.web.rest.ClusterRoutes;
import dev.millrace.web.rest.GroupAdminRoutes;
import dev.millrace.web.rest.GroupRoutes;
import dev.millrace.web.rest.HttpCall;
import dev.millrace.web.rest.JsonResponses;
import dev.millrace.web.rest.KeyRoutes;
import dev.millrace.web.rest.PipeRoutes;
import dev.millrace.web.rest.QuotaRoutes;
import dev.millrace.web.rest.RecordRoutes;
import dev.millrace.web.rest.RegistryResponses;
import dev.millrace.web.rest.SessionRoutes;
import dev.millrace.web.rest.TopicRoutes;
import dev.millrace.web.socket.WebSocketServer;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;

/** Every route, and one loop's handlers for them. {@code openapi.json} describes the same list. */
final class RouteTable {
  /** An error that {@code action} throws, or fails with, becomes the response. */
  record Route(HttpMethod method, String path, BiFunction<RouteTable, HttpCall, Future<?>> action) {
    HttpAuthenticator.Requirement requirement() {
      if (path.equals("/v1/ws") || isLogin(path)) {
        return HttpAuthenticator.Requirement.OPTIONAL;
      }
      return path.startsWith("/v1/")
              || path.equals("/metrics")
              || RegistryResponses.isRegistryPath(path)
          ? HttpAuthenticator.Requirement.REQUIRED
          : HttpAuthenticator.Requirement.NONE;
    }

    boolean isStreaming() {
      return path.endsWith("/ws") || path.endsWith("/events");
    }
  }

  private static final String SESSION = "/v1/session";

  private static final String DAMAGED =
      "Records on this node are damaged, and not repaired; `millrace cluster` lists them";

  static final List<Route> ALL =
      List.of(
          new Route(GET, "/health/live", (table, call) -> healthy(call)),
          new Route(
              GET,
              "/health/ready",
              (table, call) ->
                  health(call, table.probes.ready(), "The node is starting or stopping")),
          new Route(GET, "/health/restartable", (table, call) -> table.restartable(call)),
          new Route(
              GET, "/health/intact", (table, call) -> health(call, table.probes.intact(), DAMAGED)),
          new Route(GET, "/metrics", RouteTable::metrics),
          new Route(GET, "/v1/ws", RouteTable::upgrade),
          new Route(GET, SESSION, (table, call) -> table.sessions.describe(call)),
          new Route(POST, SESSION, (table, call) -> table.sessions.logIn(call)),
          new Route(DELETE, SESSION, (table, call) -> table.sessions.logOut(call)),
          new Route(
              POST, SESSION + "/authorization", (table, call) -> table.providerLogins.begin(call)),
          new Route(
              POST, SESSION + "/callback", (table, call) -> table.providerLogins.finish(call)),
          new Route(GET, "/v1/sessions", (table, call) -> table.users.listSessions(call)),
          new Route(DELETE, "/v1/sessions/:user", (table, call) -> table.users.endSessions(call)),
          new Route(GET, "/v1/users", (table, call) -> table.users.list(call)),
          new Route(POST, "/v1/users", (table, call) -> table.users.add(call)),
          new Route(PATCH, "/v1/users/:user", (table, call) -> table.users.changePassword(call)),
          new Route(DELETE, "/v1/users/:user", (table, call) -> table.users.remove(call)),
          new Route(GET, "/v1/acls", (table, call) -> table.acls.list(call)),
          new Route(POST, "/v1/acls", (table, call) -> table.acls.add(call)),
          new Route(DELETE, "/v1/acls", (table, call) -> table.acls.remove(call)),
          new Route(GET, "/v1/rights", (table, call) -> table.rights.describe(call)),
          new Route(
              POST,
              "/v1/revocations",
              (table, call) -> new RevocationRoutes(table.backend).revoke(call)),
          new Route(GET, "/v1/topics", (table, call) -> table.topics.list(call)),
          new Route(POST, "/v1/topics", (table, call) -> table.topics.create(call)),
          new Route(GET, "/v1/topics/:topic", (table, call) -> table.topics.describe(call)),
          new Route(PATCH, "/v1/topics/:topic", (table, call) -> table.topics.change(call)),
          new Route(DELETE, "/v1/topics/:topic", (table, call) -> table.topics.delete(call)),
          new Route(GET, "/v1/topics/:topic/records", (table, call) -> table.records.page(call)),
          new Route(
              POST, "/v1/topics/:topic/records", (table, call) -> table.records.produce(call)),
          new Route(GET, "/v1/topics/:topic/events", (table, call) -> table.records.events(call)),
          new Route(GET, "/v1/topics/:topic/keys", (table, call) -> table.keys.byQuery(call)),
          new Route(GET, "/v1/topics/:topic/keys/:key", (table, call) -> table.keys.byPath(call)),
          new Route(GET, "/v1/groups", (table, call) -> table.groups.list(call)),
          new Route(GET, "/v1/groups/:group", (table, call) -> table.groups.describe(call)),
          new Route(DELETE, "/v1/groups/:group", (table, call) -> table.groupAdmin.delete(call)),
          new Route(
              POST, "/v1/groups/:group/offsets", (table, call) -> table.groupAdmin.reset(call)),
          new Route(GET, "/v1/quotas", (table, call) -> table.quotas.list(call)),
          new Route(PATCH, "/v1/quotas", (table, call) -> table.quotas.change(call)),
          new Route(GET, "/v1/pipes", (table, call) -> table.pipes.list(call)),
          new Route(POST, "/v1/pipes", (table, call) -> table.pipes.create(call)),
          new Route(POST, "/v1/pipe-preview", (table, call) -> table.pipes.preview(call)),
          new Route(GET, "/v1/pipes/:pipe", (table, call) -> table.pipes.describe(call)),
          new Route(PUT, "/v1/pipes/:pipe", (table, call) -> table.pipes.replace(call)),
          new Route(DELETE, "/v1/pipes/:pipe", (table, call) -> table.pipes.delete(call)),
          new Route(
              POST,
              "/v1/pipes/:pipe/pause",
              (table, call) -> table.pipes.control(call, Action.PAUSE)),
          new Route(
              POST,
              "/v1/pipes/:pipe/resume",
              (table, call) -> table.pipes.control(call, Action.RESUME)),
          new Route(
              POST,
              "/v1/pipes/:pipe/resend",
              (table, call) -> table.pipes.control(call, Action.RESEND)),
          new Route(POST, "/v1/pipes/:pipe/adopt", (table, call) -> table.pipes.adopt(call)),
          new Route(GET, "/v1/cluster", (table, call) -> table.cluster.describe(call)),
          new Route(
              GET, "/console/:folder/:file", (table, call) -> table.assets.serveConsole(call)),
          file("/", "index.html"),
          file("/quakes.html", "quakes.html"),
          file("/networks.html", "networks.html"),
          new Route(
              GET, "/millrace.js", (table, call) -> table.assets.serveBundle(call, "millrace.js")),
          file("/millrace.d.ts", "millrace.d.ts"),
          file("/openapi.json", "openapi.json"));

  /** Confluent's API, which has its own form of errors. */
  static final List<Route> REGISTRY =
      RegistryRoutes.ALL.stream()
          .map(
              it ->
                  new Route(it.method(), it.path(), (table, call) -> table.registry.run(it, call)))
          .toList();

  private final WebBackend backend;
  private final RegistryRoutes registry;
  private final NodeProbes probes;
  private final WebSocketServer sockets;
  private final SessionRoutes sessions;
  private final ProviderLoginRoutes providerLogins;
  private final UserRoutes users;
  private final AclRoutes acls;
  private final RightsRoutes rights;
  private final TopicRoutes topics;
  private final RecordRoutes records;
  private final KeyRoutes keys;
  private final GroupRoutes groups;
  private final PipeRoutes pipes;
  private final QuotaRoutes quotas;
  private final ClusterRoutes cluster;
  private final GroupAdminRoutes groupAdmin;
  private final StaticAssets assets;

  RouteTable(
      Context context,
      WebBackend backend,
      NodeProbes probes,
      Config config,
      Optional<OidcAuthenticator> provider) {
    this.backend = backend;
    this.probes = probes;
    registry = new RegistryRoutes(backend);
    sockets = new WebSocketServer(context, backend);
    sessions = new SessionRoutes(backend, config.httpUsesTls(), provider);
    providerLogins = new ProviderLoginRoutes(backend, sessions);
    users = new UserRoutes(backend);
    acls = new AclRoutes(backend);
    rights = new RightsRoutes(backend.broker());
    topics = new TopicRoutes(backend);
    records = new RecordRoutes(backend);
    keys = new KeyRoutes(backend);
    pipes = new PipeRoutes(backend);
    quotas = new QuotaRoutes(backend);
    groups = new GroupRoutes(backend.broker());
    cluster = new ClusterRoutes(backend.broker());
    groupAdmin = new GroupAdminRoutes(backend);
    assets = new StaticAssets(backend.loop().diskWorkers());
  }

  /** Whether the path is one of those that log in, which strangers may call. */
  static boolean isLogin(String path) {
    return (path + "/").startsWith(SESSION + "/");
  }

  /** Closes the WebSockets and event streams, which never end by themselves. */
  Future<?> close() {
    records.close();
    return sockets.close();
  }

  private static Route file(String path, String name) {
    return new Route(GET, path, (table, call) -> table.assets.serve(call, name));
  }

  private static Future<?> health(HttpCall call, BooleanSupplier isHealthy, String failureMessage) {
    if (isHealthy.getAsBoolean()) {
      return healthy(call);
    }
    JsonResponses.sendError(call.response(), new WebError(503, "unavailable", failureMessage));
    return Future.succeededFuture();
  }

  private Future<?> restartable(HttpCall call) {
    Optional<String> reason = probes.reasonNotToStop().get();
    return health(call, reason::isEmpty, reason.orElse(""));
  }

  private static Future<?> healthy(HttpCall call) {
    JsonResponses.send(call.response(), 200, json -> json.field("status", "ok"));
    return Future.succeededFuture();
  }

  private Future<?> metrics(HttpCall call) {
    return probes
        .metrics()
        .apply(backend.broker(), call.principal())
        .onSuccess(
            text ->
                call.response()
                    .putHeader(HttpHeaders.CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")
                    .end(text));
  }

  private Future<?> upgrade(HttpCall call) {
    WebError invalid = WebSocketHandshake.check(call.request());
    if (invalid == null) {
      sockets.accept(call.request(), call.authentication(), call.host());
    } else {
      JsonResponses.sendError(call.response(), invalid);
    }
    return Future.succeededFuture();
  }
}
