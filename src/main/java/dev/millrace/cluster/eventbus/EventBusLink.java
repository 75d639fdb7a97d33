package dev.millrace.cluster.eventbus;

import com.hazelcast.instance.impl.DefaultNodeContext;
import dev.millrace.bus.Address;
import dev.millrace.bus.EncodedEnvelope;
import dev.millrace.bus.NodeLink;
import dev.millrace.cluster.eventbus.EventBusDestinations.Destination;
import dev.millrace.cluster.peer.ClusterPort;
import dev.millrace.cluster.peer.PeerRoutes;
import dev.millrace.config.HostPort;
import dev.millrace.model.StartupException;
import dev.millrace.tls.ClusterTls;
import io.netty.buffer.Unpooled;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.VertxBuilder;
import io.vertx.core.VertxOptions;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** Carries web clients' forwarded requests over the clustered event bus. */
public final class EventBusLink implements NodeLink, AutoCloseable {
  private static final int CONNECT_TIMEOUT_MS = 2000;

  /** Pings only clear abandoned connections away. The heartbeats notice a failure far sooner. */
  private static final int PING_MS = 5000;

  private static final int IDLE_TIMEOUT_MS = 20_000;
  private static final int TLS_CHECK_MS = 1000;

  private final int self;
  private final InetSocketAddress bound;
  private final HostPort advertised;
  private final PeerRoutes routes;
  private final Optional<ClusterTls> tls;
  private final EventBusClusterManager clusterManager;
  private final AtomicBoolean isJoining = new AtomicBoolean();
  private final CompletableFuture<Vertx> built = new CompletableFuture<>();

  /** The addresses are first ports: where this node listens, and where the others connect to it. */
  public EventBusLink(
      int self,
      InetSocketAddress bound,
      HostPort advertised,
      PeerRoutes routes,
      Optional<ClusterTls> tls) {
    this.tls = tls;
    this.self = self;
    this.bound = bound;
    this.advertised = advertised;
    this.routes = routes;
    clusterManager = new EventBusClusterManager(self, routes);
  }

  /** Blocks until the bus listens, but not for Hazelcast. */
  public Vertx build(VertxBuilder builder, VertxOptions options) {
    InetSocketAddress address = ClusterPort.EVENT_BUS.of(bound);
    HostPort announced = ClusterPort.EVENT_BUS.of(advertised);
    options
        .getEventBusOptions()
        .setHost(address.getAddress().getHostAddress())
        .setPort(address.getPort())
        .setClusterPublicHost(announced.host())
        .setClusterPublicPort(announced.port())
        .setConnectTimeout(CONNECT_TIMEOUT_MS)
        .setClusterPingInterval(PING_MS)
        .setClusterPingReplyInterval(IDLE_TIMEOUT_MS)
        .setTcpUserTimeout(IDLE_TIMEOUT_MS)
        .setTcpKeepAlive(true);
    tls.ifPresent(given -> EventBusTls.require(options.getEventBusOptions(), given));
    Vertx vertx =
        builder
            .with(options)
            .withClusterManager(clusterManager)
            .buildClustered()
            .recover(cause -> Future.failedFuture(ClusterPort.unusable(address, cause)))
            .await();
    if (tls.isPresent()) {
      EventBusTls.useReloadingManagers(vertx.eventBus(), tls.get());
      vertx.setPeriodic(TLS_CHECK_MS, timer -> EventBusTls.closeEndedConnections(vertx.eventBus()));
    }
    return vertx;
  }

  /** Blocks briefly. Hazelcast starts only after this, so that a member can always be sent to. */
  public void listen(Vertx vertx, Inbox inbox) {
    vertx
        .eventBus()
        .<byte[]>consumer(
            EventBusClusterManager.inboxOf(self),
            message -> inbox.deliver(Unpooled.wrappedBuffer(message.body())))
        .completion()
        .await();
    built.complete(vertx);
  }

  /** Starts Hazelcast in the background, the first time that it is called. */
  public void join(UUID cluster, Consumer<StartupException> onFailure) {
    if (isJoining.compareAndSet(false, true)) {
      var unused =
          built
              .thenCompose(
                  vertx ->
                      clusterManager.start(
                          vertx,
                          HazelcastSettings.of(cluster, bound, advertised, routes),
                          tls.isPresent()
                              ? new HazelcastTls(tls.get().encryption())
                              : new DefaultNodeContext()))
              .whenComplete(
                  (joined, failure) -> {
                    if (failure != null) {
                      Throwable cause = Objects.requireNonNullElse(failure.getCause(), failure);
                      String reason = "Cannot start Hazelcast: " + cause.getMessage();
                      onFailure.accept(new StartupException(reason, cause));
                    }
                  });
    }
  }

  public boolean hasJoined() {
    return clusterManager.hasJoined();
  }

  public boolean reaches(int node) {
    return clusterManager.destinations().of(node) != null;
  }

  @Override
  public void send(Context from, Address to, EncodedEnvelope envelope) throws IOException {
    int node = to.node();
    byte[] message = envelope.toByteArray();
    Destination destination = clusterManager.destinations().of(node);
    int bytes = message.length;
    if (destination != null && destination.sendLimit().tryAcquire(bytes)) {
      from.owner()
          .eventBus()
          .sender(EventBusClusterManager.inboxOf(node))
          .write(message)
          .onComplete(unused -> destination.sendLimit().release(bytes));
    }
  }

  /** Blocks. Call it before Vert.x closes. */
  @Override
  public void close() {
    clusterManager.stop();
  }
}
