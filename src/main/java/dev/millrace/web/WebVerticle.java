package dev.millrace.web;

import dev.millrace.broker.Broker;
import dev.millrace.broker.Listening;
import dev.millrace.config.HostPort;
import dev.millrace.config.Settings;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServer;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Serves one event loop's share of the connections to the HTTP port. */
public final class WebVerticle extends VerticleBase {
  private static final int PORT_GROUP = 1000;

  /**
   * What the node says of itself.
   *
   * @param metrics Prometheus text; it blocks
   */
  public record Status(
      BooleanSupplier ready, BooleanSupplier restartable, Supplier<String> metrics) {}

  private final String name;
  private final Broker.Shared shared;
  private final Status status;
  private volatile int port;

  public WebVerticle(int number, Broker.Shared shared, Status status) {
    this.name = "web-" + number;
    this.shared = shared;
    this.status = status;
  }

  /** Where it is bound, once started. */
  public HostPort address() {
    return new HostPort(shared.config().httpHost(), port);
  }

  @Override
  public Future<?> start() {
    var broker = new Broker(context, name, shared);
    Router router = Router.router(vertx);
    router.get("/health/live").handler(request -> health(request, true));
    router.get("/health/ready").handler(request -> health(request, status.ready().getAsBoolean()));
    router
        .get("/health/restartable")
        .handler(request -> health(request, status.restartable().getAsBoolean()));
    router
        .get("/metrics")
        .handler(
            request ->
                broker
                    .loop()
                    .diskWorkers()
                    .run(status.metrics()::get)
                    .onFailure(request::fail)
                    .onSuccess(
                        text ->
                            request
                                .response()
                                .putHeader(
                                    HttpHeaders.CONTENT_TYPE,
                                    "text/plain; version=0.0.4; charset=utf-8")
                                .end(text)));
    HttpServer server = vertx.createHttpServer().requestHandler(router);
    var wanted = new HostPort(shared.config().httpHost(), shared.config().get(Settings.HTTP_PORT));
    return broker
        .open()
        .compose(unused -> Listening.on(wanted, PORT_GROUP, "http.port", server::listen))
        .andThen(bound -> port = server.actualPort());
  }

  private static void health(RoutingContext request, boolean isWell) {
    request.response().setStatusCode(isWell ? 200 : 503).end(isWell ? "ok\n" : "unavailable\n");
  }
}
