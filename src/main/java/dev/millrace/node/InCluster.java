package dev.millrace.node;

import dev.millrace.bus.Lane;
import dev.millrace.bus.Post;
import dev.millrace.cluster.Cluster;
import dev.millrace.cluster.ClusterFolder;
import dev.millrace.config.Settings;
import dev.millrace.metadata.MetadataLog;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.OwnBeat;
import dev.millrace.metadata.Presence;
import dev.millrace.model.StartupException;
import dev.millrace.web.StartingServer;
import io.vertx.core.Vertx;
import io.vertx.core.VertxBuilder;
import io.vertx.core.VertxOptions;
import java.io.IOException;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One node among several. It waits for the others for as long as it takes, and says so. */
final class InCluster implements Footing {
  private static final Logger LOG = LoggerFactory.getLogger(InCluster.class);
  private static final long FIRST_REPORT_MS = 3000;
  private static final long REPORT_MS = 15_000;
  private static final long BUS_WAIT_MS = 15_000;
  private static final long HAND_OVER_MS = 3000;

  private final Basics basics;
  private final int number;
  private final BooleanSupplier mustStop;
  private final CompletableFuture<StartupException> fatal;
  private final OwnBeat beat;
  private final Cluster cluster;
  private @Nullable StartingServer startingServer;

  InCluster(Basics basics, BooleanSupplier mustStop, CompletableFuture<StartupException> fatal)
      throws IOException {
    this.basics = basics;
    this.mustStop = mustStop;
    this.fatal = fatal;
    number = basics.config().get(Settings.NODE);
    DataFolder data = basics.folder();
    ClusterFolder folder =
        ClusterFolder.open(
            basics.disk(),
            data.path(),
            data.journal(),
            basics.config().nodeCount() > 1,
            () -> data.renewId(basics.disk(), number));
    if (basics.config().get(Settings.AUTH_REQUIRED) && basics.tls().amongNodes().isEmpty()) {
      LOG.warn("Without cluster.tls.ca, whoever reaches the cluster's ports needs no login");
    }
    beat = basics.newBeat();
    cluster =
        Cluster.open(
            basics.config(),
            basics.tls().amongNodes(),
            folder,
            beat,
            basics.view(),
            fatal::complete);
  }

  @Override
  public OwnBeat beat() {
    return beat;
  }

  @Override
  public MetadataLog log() {
    return cluster.log();
  }

  @Override
  public Presence presence() {
    return cluster.presence();
  }

  @Override
  public Vertx vertx(VertxBuilder builder, VertxOptions options) {
    return cluster.vertx(builder, options);
  }

  @Override
  public void connect(Vertx vertx, Post post) {
    startingServer = StartingServer.listen(vertx, basics.config(), basics.tls());
    post.connect(Lane.PEER, cluster.peerLink());
    post.connect(Lane.BUS, cluster.busLink());
    cluster.listen(vertx, post::deliver);
  }

  @Override
  public void awaitController(BooleanSupplier done) {
    for (long waitMs = FIRST_REPORT_MS; !await(done, waitMs); waitMs = REPORT_MS) {
      LOG.info("Waiting for {}", cluster.waitingFor().orElse("the controller to admit this node"));
    }
  }

  /** Kafka clients do not need the bus, so a frozen member may not hold the start up for ever. */
  @Override
  public void frontEndsListen() {
    if (startingServer != null) {
      startingServer.close();
    }
    if (!await(cluster::isBusComplete, BUS_WAIT_MS)) {
      LOG.warn(
          "Hazelcast has not found every node yet; until it does, web clients are told to retry");
    }
  }

  @Override
  public boolean canSpareVote() {
    return basics.view().current().members().size() <= 2 || cluster.canSpareThisNode();
  }

  /** Partitions first: this node's controller, if it is the one, decides that without a pause. */
  @Override
  public void handOver() {
    MetadataView view = basics.view();
    beat.stopping();
    if (!fatal.isDone() && view.current().isRunning(number, basics.run())) {
      basics.waiting().until(() -> !view.current().isUp(number) || isHopeless(), HAND_OVER_MS);
    }
    cluster.handOver();
  }

  @Override
  public void close() {
    cluster.close();
  }

  private boolean isHopeless() {
    return basics.view().controller().isEmpty()
        && presence().alive().size() <= basics.view().current().members().size() / 2;
  }

  private boolean await(BooleanSupplier done, long timeoutMs) {
    boolean ended =
        basics
            .waiting()
            .until(
                () -> done.getAsBoolean() || fatal.isDone() || mustStop.getAsBoolean(), timeoutMs);
    if (fatal.isDone()) {
      throw fatal.join();
    }
    if (mustStop.getAsBoolean() || Thread.currentThread().isInterrupted()) {
      throw new CancellationException("The node was stopped before it served");
    }
    return ended;
  }
}
