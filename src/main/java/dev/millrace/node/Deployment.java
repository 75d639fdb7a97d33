package dev.millrace.node;

import dev.millrace.broker.Broker;
import dev.millrace.broker.ConnectionLimit;
import dev.millrace.broker.Doorway;
import dev.millrace.bus.Loops;
import dev.millrace.bus.Post;
import dev.millrace.bus.WorkerPools;
import dev.millrace.config.Config;
import dev.millrace.config.HostPort;
import dev.millrace.config.ListenerConfig;
import dev.millrace.config.Settings;
import dev.millrace.group.GroupVerticle;
import dev.millrace.kafka.KafkaVerticle;
import dev.millrace.metadata.Controller;
import dev.millrace.metadata.ControllerVerticle;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.OwnBeat;
import dev.millrace.model.Ids;
import dev.millrace.partition.DiskReserve;
import dev.millrace.partition.Owners;
import dev.millrace.partition.PartitionService;
import dev.millrace.partition.PartitionVerticle;
import dev.millrace.partition.TopicFolders;
import dev.millrace.pipe.PipeVerticle;
import dev.millrace.pipe.define.Definition;
import dev.millrace.transaction.TransactionVerticle;
import dev.millrace.web.WebVerticle;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A node's verticles, started from the controller up to the front ends. Every method may block. */
final class Deployment {
  private static final Logger LOG = LoggerFactory.getLogger(Deployment.class);
  private static final long DISK_REVIEW_MS = 500;

  private final Basics basics;
  private final Config config;
  private final MetadataView view;
  private final int number;
  private final Footing footing;
  private final Vertx vertx;
  private final WorkerPools pools;
  private final Metrics metrics;
  private final Verticles verticles;
  private final ConnectionLimit connections;
  private List<HostPort> tcpAddresses = List.of();
  private HostPort httpAddress = new HostPort("", 0);
  private List<PartitionVerticle> partitions = List.of();

  Deployment(Basics basics, Footing footing, Vertx vertx, WorkerPools pools, Metrics metrics) {
    this.basics = basics;
    this.footing = footing;
    this.vertx = vertx;
    this.pools = pools;
    this.metrics = metrics;
    config = basics.config();
    view = basics.view();
    number = config.get(Settings.NODE);
    verticles = new Verticles(vertx);
    connections = new ConnectionLimit(config);
  }

  List<HostPort> tcpAddresses() {
    return tcpAddresses;
  }

  HostPort httpAddress() {
    return httpAddress;
  }

  /** Notes a clean stop if every log was flushed. */
  void undeploy() {
    connections.admitNoMore();
    verticles.undeployAll();
    if (!partitions.isEmpty() && partitions.stream().allMatch(PartitionVerticle::stoppedCleanly)) {
      try {
        basics.folder().markClean(basics.disk(), basics.run());
      } catch (IOException e) {
        LOG.warn("The clean stop could not be noted: {}", e.getMessage());
      }
    }
  }

  void deploy(boolean encodeBus, List<Definition> pipes, CompletableFuture<?> protocol)
      throws IOException {
    var post = new Post(vertx, number, encodeBus);
    footing.connect(vertx, post);
    var loops = new Loops(pools, post);
    Owners owners = Owners.on(number, config.get(Settings.EVENT_LOOPS));
    var folders = new TopicFolders(basics.disk(), basics.folder().topics());
    var reserve = new DiskReserve(basics.disk(), basics.folder().path(), pools.disk());
    reserve.review();
    vertx.setPeriodic(DISK_REVIEW_MS, unused -> reserve.review());
    metrics.follow(view, reserve);
    deployController(loops);
    // Logs are touched only under a registered basics.run(), and by metadata that is up to date.
    footing.awaitController(() -> view.current().isRunning(number, basics.run()));
    folders.tidy(view.current(), number);
    deployPartitions(loops, owners, folders, reserve);
    // Two threads that initialize Kafka's classes from different ends can deadlock.
    protocol.join();
    var shared = new Broker.Shared(config, view, owners, loops);
    verticles.deploy(List.of(new GroupVerticle(config, view, owners, loops, shared.authorizer())));
    verticles.deploy(List.of(new TransactionVerticle(config, view, owners, loops)));
    verticles.deploy(List.of(new PipeVerticle(shared.acrossNodes(), pipes, metrics.registry())));
    deployFrontEnds(shared);
    footing.frontEndsListen();
    OwnBeat own = footing.beat();
    own.ready(own.current().node().listeningOn(advertised(), reachable(httpAddress)));
    footing.awaitController(() -> view.current().isUp(number));
  }

  private Map<String, HostPort> advertised() {
    Map<String, HostPort> advertised = new TreeMap<>();
    List<ListenerConfig> listeners = config.tcpListeners();
    for (int i = 0; i < listeners.size(); i++) {
      advertised.put(
          listeners.get(i).name(),
          Objects.requireNonNullElse(
              listeners.get(i).advertised(), reachable(tcpAddresses.get(i))));
    }
    return advertised;
  }

  /** Other nodes cannot tell their clients of a wildcard, so it takes this node's cluster name. */
  private HostPort reachable(HostPort bound) {
    HostPort peer = footing.beat().current().node().peer();
    return peer != null && bound.isWildcard() ? new HostPort(peer.host(), bound.port()) : bound;
  }

  private void deployController(Loops loops) {
    var limits =
        new Controller.Limits(
            config.get(Settings.TOPICS_PARTITIONS),
            config.get(Settings.TOPICS_MAX),
            config.get(Settings.TOPICS_MAX_PARTITIONS),
            config.nodeCount());
    var parts =
        new Controller.Parts(number, limits, view, footing.log(), footing.presence(), Ids::random);
    verticles.deploy(List.of(new ControllerVerticle(loops, parts)));
  }

  private void deployPartitions(
      Loops loops, Owners owners, TopicFolders folders, DiskReserve reserve) {
    var shared =
        new PartitionService.Shared(
            basics.run(),
            owners,
            view,
            folders,
            reserve,
            metrics.partitions(),
            config.get(Settings.STORAGE_MAX_OPEN_FILES),
            config.get(Settings.PRODUCERS_EXPIRY_MS));
    partitions =
        owners.local().stream().map(at -> new PartitionVerticle(loops, at, shared)).toList();
    verticles.deploy(partitions);
  }

  private void deployFrontEnds(Broker.Shared shared) {
    var health = new Health(number, basics.run(), view, footing::canSpareVote);
    var status = new WebVerticle.Status(health::isReady, health::isRestartable, metrics::scrape);
    var doorway = new Doorway(basics.tls(), connections);
    List<WebVerticle> web = WebVerticle.forNode(shared.acrossNodes(), doorway, status);
    verticles.deploy(web);
    httpAddress = web.get(0).address();
    List<KafkaVerticle> kafka =
        loops()
            .mapToObj(
                n ->
                    new KafkaVerticle(
                        n, shared, doorway, metrics.registry(), metrics.requestTimes()))
            .toList();
    verticles.deploy(kafka);
    tcpAddresses = kafka.get(0).addresses();
    verticles.deploy(loops().mapToObj(n -> metrics.loopProbe()).toList());
  }

  private IntStream loops() {
    return IntStream.range(0, config.get(Settings.EVENT_LOOPS));
  }
}
