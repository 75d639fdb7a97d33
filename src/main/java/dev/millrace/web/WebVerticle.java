package dev.millrace.web;

import dev.millrace.broker.Broker;
import dev.millrace.broker.NodeServices;
import dev.millrace.bus.LoopFactory;
import dev.millrace.config.Config;
import dev.millrace.config.HostPort;
import dev.millrace.config.Settings;
import dev.millrace.net.ConnectionPolicy;
import dev.millrace.net.PortBinder;
import dev.millrace.security.oidc.OidcAuthenticator;
import dev.millrace.stream.SharedStreamState;
import dev.millrace.stream.SubscriptionManager;
import dev.millrace.web.common.WebBackend;
import dev.millrace.web.common.WebLimits;
import dev.millrace.web.net.WebChannels;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerConfig;
import io.vertx.core.http.HttpServerOptions;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves one event loop's share of the connections to the HTTP port. */
public final class WebVerticle extends VerticleBase {
  private static final Logger LOG = LoggerFactory.getLogger(WebVerticle.class);
  static final int PORT_GROUP = 1000;
  private static final int IDLE_TIMEOUT_SECONDS = 120;

  /** A URL can carry a filter, and a URL or a header can carry an offset for every partition. */
  private static final int MAX_URL_OR_HEADER_BYTES = 64 << 10;

  private final String name;
  private final LoopFactory loops;
  private final NodeServices shared;
  private final ConnectionPolicy connectionPolicy;
  private final NodeProbes probes;
  private final SharedStreamState streamState;
  private final OriginGuard guard;
  private final Optional<OidcAuthenticator> provider;
  private @Nullable RouteTable routes;
  private volatile int port;

  private WebVerticle(
      int number,
      LoopFactory loops,
      NodeServices shared,
      ConnectionPolicy connectionPolicy,
      NodeProbes probes,
      SharedStreamState streamState,
      OriginGuard guard,
      Optional<OidcAuthenticator> provider) {
    this.name = WebBackend.verticleName(number);
    this.loops = loops;
    this.shared = shared;
    this.connectionPolicy = connectionPolicy;
    this.probes = probes;
    this.streamState = streamState;
    this.guard = guard;
    this.provider = provider;
  }

  /** Creates one verticle for each of the node's event loops. May block. */
  public static List<WebVerticle> forNode(
      LoopFactory loops,
      NodeServices shared,
      ConnectionPolicy connectionPolicy,
      NodeProbes probes,
      SharedStreamState streamState) {
    var guard = new OriginGuard(shared.config());
    Optional<OidcAuthenticator> provider = OidcAuthenticator.of(shared.config());
    return IntStream.range(0, shared.config().get(Settings.EVENT_LOOPS))
        .mapToObj(
            number ->
                new WebVerticle(
                    number, loops, shared, connectionPolicy, probes, streamState, guard, provider))
        .toList();
  }

  /** Blocks while the classes of the routes and of the server's options are loaded. */
  public static void preload() {
    var unusedRoutes = RouteTable.ALL;
    var unusedConfig = new HttpServerConfig(options());
  }

  /** The bound address, once started. */
  public HostPort address() {
    return new HostPort(shared.config().httpHost(), port);
  }

  @Override
  public Future<?> start() {
    Config config = shared.config();
    var broker = new Broker(loops.on(context), name, shared);
    var limits =
        new WebLimits(
            config.get(Settings.HTTP_MAX_REQUEST_BYTES), config.get(Settings.AUTH_TIMEOUT_MS));
    routes =
        new RouteTable(
            context,
            new WebBackend(broker, new SubscriptionManager(broker, streamState), limits),
            probes,
            config,
            provider);
    var authenticator =
        new HttpAuthenticator(
            broker, new TrustedProxies(config.get(Settings.HTTP_TRUSTED_PROXIES)));
    HttpServer server =
        vertx
            .createHttpServer(options())
            .connectionHandler(new WebChannels(broker.loop(), config, connectionPolicy)::accept)
            .requestHandler(
                RouterFactory.router(
                    vertx,
                    guard,
                    authenticator,
                    routes,
                    limits,
                    () -> broker.nodes().health().isStale()))
            .invalidRequestHandler(RouterFactory::rejectMalformed)
            .exceptionHandler(cause -> LOG.debug("An HTTP connection broke", cause));
    var address = new HostPort(config.httpHost(), config.get(Settings.HTTP_PORT));
    return broker
        .open()
        .compose(unused -> PortBinder.bind(address, PORT_GROUP, "http.port", server::listen))
        .andThen(bound -> port = server.actualPort());
  }

  @Override
  public Future<?> stop() {
    return routes == null ? Future.succeededFuture() : routes.close();
  }

  /**
   * Compression is off: it would cost CPU for every socket, while all other work is done once for
   * every record.
   */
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
