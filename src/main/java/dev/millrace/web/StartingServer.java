package dev.millrace.web;

import dev.millrace.broker.Listening;
import dev.millrace.config.Config;
import dev.millrace.config.HostPort;
import dev.millrace.config.Settings;
import dev.millrace.tls.Encryption;
import dev.millrace.tls.Tls;
import dev.millrace.web.common.Problem;
import dev.millrace.web.net.WebChannels;
import dev.millrace.web.rest.Replies;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;

/**
 * Holds the HTTP port while a node waits for its cluster, so that an orchestrator sees it alive.
 * Vert.x shares the port with the {@link WebVerticle}s, so there is no gap when they take over.
 */
public final class StartingServer implements AutoCloseable {
  private final HttpServer server;

  private StartingServer(HttpServer server) {
    this.server = server;
  }

  /** Blocks until it listens. */
  public static StartingServer listen(Vertx vertx, Config config, Tls tls) {
    Encryption encryption = tls.forClients(config.httpUsesTls());
    HttpServer server =
        vertx
            .createHttpServer(WebVerticle.options())
            .connectionHandler(made -> encryption.accept(WebChannels.channelOf(made)))
            .requestHandler(StartingServer::answer);
    var wanted = new HostPort(config.httpHost(), config.get(Settings.HTTP_PORT));
    Listening.on(wanted, WebVerticle.PORT_GROUP, "http.port", server::listen).await();
    return new StartingServer(server);
  }

  /** Blocks. */
  @Override
  public void close() {
    server.close().await();
  }

  private static void answer(HttpServerRequest request) {
    HttpServerResponse response = request.response().putHeader(HttpHeaders.CONNECTION, "close");
    if ("/health/live".equals(request.path())) {
      Replies.send(response, 200, json -> json.field("status", "ok"));
    } else {
      Replies.refuse(response, new Problem(503, "unavailable", "The node is joining its cluster"));
    }
  }
}
