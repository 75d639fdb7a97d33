package dev.millrace.web;

import dev.millrace.broker.Broker;
import dev.millrace.broker.Doorway;
import dev.millrace.broker.Listening;
import dev.millrace.config.Config;
import dev.millrace.config.HostPort;
import dev.millrace.config.Settings;
import dev.millrace.model.Principal;
import dev.millrace.stream.SharedStreams;
import dev.millrace.stream.Streams;
import dev.millrace.web.common.Backend;
import dev.millrace.web.common.Limits;
import dev.millrace.web.net.WebChannels;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves one event loop's share of the connections to the HTTP port. */
public final class WebVerticle extends VerticleBase {
  private static final Logger LOG = LoggerFactory.getLogger(WebVerticle.class);
  static final int PORT_GROUP = 1000;
  private static final int IDLE_TIMEOUT_SECONDS = 120;

  /** A URL can carry a filter, and it or a header an offset for every partition. */
  private static final int MAX_URL_OR_HEADER_BYTES = 64 << 10;

  /**
   * What the node says of itself.
   *
   * @param metrics Prometheus text, with the topics and groups that the asker may see
   */
  public record Status(
      BooleanSupplier ready,
      BooleanSupplier restartable,
      BiFunction<Broker, Principal, Future<String>> metrics) {}

  private final String name;
  private final Broker.Shared shared;
  private final Doorway doorway;
  private final Status status;
  private final SharedStreams streams;
  private final Guard guard;
  private @Nullable Routes routes;
  private volatile int port;

  private WebVerticle(
      int number,
      Broker.Shared shared,
      Doorway doorway,
      Status status,
      SharedStreams streams,
      Guard guard) {
    this.name = "web-" + number;
    this.shared = shared;
    this.doorway = doorway;
    this.status = status;
    this.streams = streams;
    this.guard = guard;
  }

  /** One for each of the node's event loops. It may block. */
  public static List<WebVerticle> forNode(Broker.Shared shared, Doorway doorway, Status status) {
    var streams = new SharedStreams();
    var guard = new Guard(shared.config());
    return IntStream.range(0, shared.config().get(Settings.EVENT_LOOPS))
        .mapToObj(number -> new WebVerticle(number, shared, doorway, status, streams, guard))
        .toList();
  }

  /** Where it is bound, once started. */
  public HostPort address() {
    return new HostPort(shared.config().httpHost(), port);
  }

  @Override
  public Future<?> start() {
    Config config = shared.config();
    var broker = new Broker(context, name, shared);
    var limits =
        new Limits(
            config.get(Settings.HTTP_MAX_REQUEST_BYTES), config.get(Settings.AUTH_TIMEOUT_MS));
    routes =
        new Routes(
            context, new Backend(broker, new Streams(broker, streams), limits), status, config);
    HttpServer server =
        vertx
            .createHttpServer(options())
            .connectionHandler(new WebChannels(broker.loop(), config, doorway)::accept)
            .requestHandler(Routing.router(vertx, guard, new Gate(broker), routes, limits))
            .invalidRequestHandler(Routing::refuseMalformed)
            .exceptionHandler(cause -> LOG.debug("An HTTP connection broke", cause));
    var wanted = new HostPort(config.httpHost(), config.get(Settings.HTTP_PORT));
    return broker
        .open()
        .compose(unused -> Listening.on(wanted, PORT_GROUP, "http.port", server::listen))
        .andThen(bound -> port = server.actualPort());
  }

  @Override
  public Future<?> stop() {
    return routes == null ? Future.succeededFuture() : routes.close();
  }

  /** Compression would cost once for every socket, where all else costs once for every record. */
  static HttpServerOptions options() {
    return new HttpServerOptions()
        .setPerMessageWebSocketCompressionSupported(false)
        .setPerFrameWebSocketCompressionSupported(false)
        .setHttp2ClearTextEnabled(false)
        .setMaxInitialLineLength(MAX_URL_OR_HEADER_BYTES)
        .setMaxHeaderSize(MAX_URL_OR_HEADER_BYTES)
        .setIdleTimeout(IDLE_TIMEOUT_SECONDS);
  }
}
