package dev.millrace.web;

import dev.millrace.config.Config;
import dev.millrace.config.HostPort;
import dev.millrace.config.Settings;
import dev.millrace.net.PortBinder;
import dev.millrace.tls.ChannelEncryption;
import dev.millrace.tls.TlsContexts;
import dev.millrace.web.common.WebError;
import dev.millrace.web.net.WebChannels;
import dev.millrace.web.rest.ErrorResponses;
import dev.millrace.web.rest.JsonResponses;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.Router;

/**
 * Holds the HTTP port while a node waits for its cluster, so that an orchestrator sees it alive.
 * Vert.x shares the port with the {@link WebVerticle}s, so there is no gap when they take over.
 */
public final class StartupHttpServer implements AutoCloseable {
  private final HttpServer server;

  private StartupHttpServer(HttpServer server) {
    this.server = server;
  }

  /** Blocks until the port is bound. */
  public static StartupHttpServer listen(Vertx vertx, Config config, TlsContexts tls) {
    ChannelEncryption encryption = tls.forClients(config.httpUsesTls());
    Router router = Router.router(vertx);
    // Without the guard's CORS headers, another site's EventSource would give up.
    var guard = new OriginGuard(config);
    // There is no audit trail yet, and nothing is served that a foreign page could use.
    router.route().handler(context -> guard.check(context, refused -> {}));
    router.route().handler(context -> respond(context.request()));
    HttpServer server =
        vertx
            .createHttpServer(WebVerticle.options())
            .connectionHandler(connection -> encryption.accept(WebChannels.channelOf(connection)))
            .requestHandler(router);
    var address = new HostPort(config.httpHost(), config.get(Settings.HTTP_PORT));
    PortBinder.bind(address, WebVerticle.PORT_GROUP, "http.port", server::listen).await();
    return new StartupHttpServer(server);
  }

  /** Blocks until the server has closed. */
  @Override
  public void close() {
    server.close().await();
  }

  private static void respond(HttpServerRequest request) {
    HttpServerResponse response = request.response().putHeader(HttpHeaders.CONNECTION, "close");
    if ("/health/live".equals(request.path())) {
      JsonResponses.send(response, 200, json -> json.field("status", "ok"));
    } else {
      ErrorResponses.send(
          request, new WebError(503, "unavailable", "The node is joining its cluster"));
    }
  }
}
