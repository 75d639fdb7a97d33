package dev.millrace.node;

import dev.millrace.broker.Broker;
import dev.millrace.broker.ConnectionLimit;
import dev.millrace.broker.Doorway;
import dev.millrace.bus.Loops;
import dev.millrace.bus.Post;
import dev.millrace.bus.WorkerPools;
import dev.millrace.cluster.ClusterFolder;
import dev.millrace.config.Config;
import dev.millrace.config.HostPort;
import dev.millrace.config.ListenerConfig;
import dev.millrace.config.Settings;
import dev.millrace.disk.Disk;
import dev.millrace.disk.RealDisk;
import dev.millrace.group.GroupVerticle;
import dev.millrace.kafka.KafkaVerticle;
import dev.millrace.metadata.Controller;
import dev.millrace.metadata.ControllerVerticle;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.OwnBeat;
import dev.millrace.model.Ids;
import dev.millrace.model.StartupException;
import dev.millrace.partition.DiskReserve;
import dev.millrace.partition.Owners;
import dev.millrace.partition.PartitionService;
import dev.millrace.partition.PartitionVerticle;
import dev.millrace.partition.TopicFolders;
import dev.millrace.pipe.Declarations;
import dev.millrace.pipe.PipeVerticle;
import dev.millrace.pipe.define.Definition;
import dev.millrace.tls.Tls;
import dev.millrace.transaction.TransactionVerticle;
import dev.millrace.web.WebVerticle;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.file.FileSystemOptions;
import io.vertx.micrometer.MicrometerMetricsFactory;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One running broker. */
public final class Node implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Node.class);
  private static final long DISK_REVIEW_MS = 500;

  /** What tests swap: the disk, and whether local bus messages are encoded as remote ones are. */
  public record Parts(Disk disk, boolean encodeBus) {}

  private final Config config;
  private final int number;
  private final Tls tls;
  private final Disk disk;
  private final DataFolder folder;
  private final UUID run;
  private final MetadataView view;
  private final WorkerPools pools;
  private final Footing footing;
  private final CompletableFuture<StartupException> fatal = new CompletableFuture<>();
  private final Metrics metrics;
  private final Vertx vertx;
  private final Verticles verticles;
  private List<HostPort> tcpAddresses = List.of();
  private HostPort httpAddress = new HostPort("", 0);
  private List<PartitionVerticle> partitions = List.of();
  private boolean closed;

  private Node(Config config, Disk disk, DataFolder folder, Tls tls, BooleanSupplier mustStop)
      throws IOException {
    this.config = config;
    this.tls = tls;
    this.disk = disk;
    this.folder = folder;
    number = config.get(Settings.NODE);
    run = UUID.randomUUID();
    view = new MetadataView();
    pools = WorkerPools.create();
    var basics = new Basics(config, tls, disk, folder, run, view, new MetadataWait(view));
    footing =
        config.get(Settings.CLUSTER_MEMBERS).isEmpty()
            ? new Alone(basics, pools.disk())
            : new InCluster(basics, mustStop, fatal);
    try {
      metrics = new Metrics();
      vertx =
          footing.vertx(
              Vertx.builder().withMetrics(new MicrometerMetricsFactory(metrics.registry())),
              vertxOptions(config));
    } catch (RuntimeException e) {
      footing.close();
      throw e;
    }
    verticles = new Verticles(vertx);
  }

  /**
   * Blocks until the node serves, which in a cluster takes the other nodes. Throws a {@link
   * StartupException} if it cannot, and a {@link CancellationException} if it is still waiting for
   * them when {@code mustStop} turns true.
   */
  public static Node start(Config config, BooleanSupplier mustStop) {
    return start(config, new Parts(new RealDisk(), false), mustStop);
  }

  /** An interrupt ends the wait for other nodes. */
  public static Node start(Config config, Parts parts) {
    return start(config, parts, () -> false);
  }

  private static Node start(Config config, Parts parts, BooleanSupplier mustStop) {
    List<Definition> pipes = Declarations.ofFile(config);
    SafeStart.check(config);
    var folder =
        DataFolder.open(parts.disk(), config.get(Settings.DATA_DIR), config.get(Settings.NODE));
    Node node = null;
    Tls tls = null;
    try {
      tls = new Tls(config);
      node = new Node(config, parts.disk(), folder, tls, mustStop);
      node.deploy(parts.encodeBus(), pipes);
      return node;
    } catch (IOException | RuntimeException e) {
      // Closing waits too, and must not be cut short.
      boolean interrupted = Thread.interrupted();
      if (node == null) {
        folder.close();
        Optional.ofNullable(tls).ifPresent(Tls::close);
      } else {
        node.close();
      }
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
      throw e instanceof RuntimeException failure ? failure : DataFolder.unusable(folder.path(), e);
    }
  }

  /** Checks the data folder without changing or locking it, so a broker may be running on it. */
  public static void check(Config config) {
    SafeStart.check(config);
    new Tls(config).close();
    Declarations.ofFile(config);
    Path path = config.get(Settings.DATA_DIR).toAbsolutePath().normalize();
    try {
      if (Files.exists(path) && !Files.isDirectory(path)) {
        throw new FileAlreadyExistsException(path.toString());
      }
      DataFolder.check(new RealDisk(), path, config.get(Settings.NODE));
      if (config.get(Settings.CLUSTER_MEMBERS).isEmpty()) {
        ClusterFolder.refuseIfInCluster(new RealDisk(), path);
      }
    } catch (IOException e) {
      throw DataFolder.unusable(path, e);
    }
  }

  /** One for each TCP listener, the default one first. */
  public List<HostPort> tcpAddresses() {
    return tcpAddresses;
  }

  public HostPort httpAddress() {
    return httpAddress;
  }

  /** Completes, with the reason, if the cluster puts this node out. It must then be closed. */
  public CompletableFuture<StartupException> expelled() {
    return fatal.copy();
  }

  public String summary() {
    String kafka =
        tcpAddresses.stream().map(HostPort::toString).collect(Collectors.joining(" and "));
    return "Millrace node %d is serving Kafka clients on %s and %s://%s, with its data in %s"
        .formatted(
            number, kafka, config.httpUsesTls() ? "https" : "http", httpAddress, folder.path());
  }

  /** Blocks until clients are disconnected, every log is flushed, and the folder is unlocked. */
  @Override
  public synchronized void close() {
    if (!closed) {
      closed = true;
      footing.handOver();
      verticles.undeployAll();
      markIfClean();
      footing.close();
      vertx.close().await();
      pools.close();
      tls.close();
      folder.close();
    }
  }

  private static VertxOptions vertxOptions(Config config) {
    return new VertxOptions()
        .setEventLoopPoolSize(config.get(Settings.EVENT_LOOPS))
        .setPreferNativeTransport(true)
        .setMetricsOptions(Metrics.vertxOptions())
        .setFileSystemOptions(
            new FileSystemOptions()
                .setClassPathResolvingEnabled(false)
                .setFileCachingEnabled(false));
  }

  private void markIfClean() {
    if (!partitions.isEmpty() && partitions.stream().allMatch(PartitionVerticle::stoppedCleanly)) {
      try {
        folder.markClean(disk, run);
      } catch (IOException e) {
        LOG.warn("The clean stop could not be noted: {}", e.getMessage());
      }
    }
  }

  private void deploy(boolean encodeBus, List<Definition> pipes) throws IOException {
    var post = new Post(vertx, number, encodeBus);
    footing.connect(vertx, post);
    var loops = new Loops(pools, post);
    Owners owners = Owners.on(number, config.get(Settings.EVENT_LOOPS));
    var folders = new TopicFolders(disk, folder.topics());
    var reserve = new DiskReserve(disk, folder.path(), pools.disk());
    reserve.review();
    vertx.setPeriodic(DISK_REVIEW_MS, unused -> reserve.review());
    metrics.follow(view, reserve);
    deployController(loops);
    // Logs are touched only under a registered run, and by metadata that is up to date.
    footing.awaitController(() -> view.current().isRunning(number, run));
    folders.tidy(view.current(), number);
    deployPartitions(loops, owners, folders, reserve);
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
            run,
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
    var health = new Health(number, run, view, footing::canSpareVote);
    var status = new WebVerticle.Status(health::isReady, health::isRestartable, metrics::scrape);
    var doorway = new Doorway(tls, new ConnectionLimit(config));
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
