package dev.millrace.node;

import dev.millrace.broker.Broker;
import dev.millrace.bus.Loops;
import dev.millrace.bus.Post;
import dev.millrace.bus.WorkerPools;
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
import dev.millrace.metadata.Journal;
import dev.millrace.metadata.LocalLog;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataLog;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.NodeInfo;
import dev.millrace.metadata.OwnBeat;
import dev.millrace.metadata.Presence;
import dev.millrace.model.Ids;
import dev.millrace.model.StartupException;
import dev.millrace.partition.DiskReserve;
import dev.millrace.partition.Owners;
import dev.millrace.partition.PartitionMeters;
import dev.millrace.partition.PartitionService;
import dev.millrace.partition.PartitionVerticle;
import dev.millrace.partition.TopicFolders;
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
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One running broker. */
public final class Node implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Node.class);
  private static final long DISK_REVIEW_MS = 500;
  private static final long REGISTER_MS = 30_000;
  private static final long HAND_OVER_MS = 3000;

  /** What tests swap: the disk, and whether local bus messages are encoded as remote ones are. */
  public record Parts(Disk disk, boolean encodeBus) {}

  private final Config config;
  private final int number;
  private final DataFolder folder;
  private final Metrics metrics = new Metrics();
  private final WorkerPools pools = WorkerPools.create();
  private final MetadataView view = new MetadataView();
  private final MetadataWait metadata = new MetadataWait(view);
  private final UUID run = UUID.randomUUID();
  private final Disk disk;
  private final Vertx vertx;
  private final Verticles verticles;
  private List<HostPort> tcpAddresses = List.of();
  private HostPort httpAddress = new HostPort("", 0);
  private List<PartitionVerticle> partitions = List.of();
  private @Nullable OwnBeat beat;
  private volatile boolean serving;
  private boolean closed;

  private Node(Config config, Disk disk, DataFolder folder) {
    this.disk = disk;
    this.config = config;
    this.folder = folder;
    number = config.get(Settings.NODE);
    var options =
        new VertxOptions()
            .setEventLoopPoolSize(config.get(Settings.EVENT_LOOPS))
            .setPreferNativeTransport(true)
            .setMetricsOptions(Metrics.vertxOptions())
            .setFileSystemOptions(
                new FileSystemOptions()
                    .setClassPathResolvingEnabled(false)
                    .setFileCachingEnabled(false));
    vertx =
        Vertx.builder()
            .with(options)
            .withMetrics(new MicrometerMetricsFactory(metrics.registry()))
            .build();
    verticles = new Verticles(vertx);
  }

  /** Blocks until the node serves. Throws a {@link StartupException} if it cannot. */
  public static Node start(Config config) {
    return start(config, new Parts(new RealDisk(), false));
  }

  public static Node start(Config config, Parts parts) {
    var folder =
        DataFolder.open(parts.disk(), config.get(Settings.DATA_DIR), config.get(Settings.NODE));
    var node = new Node(config, parts.disk(), folder);
    try {
      node.deploy(parts.encodeBus());
      return node;
    } catch (IOException e) {
      node.close();
      throw DataFolder.unusable(folder.path(), e);
    } catch (RuntimeException e) {
      node.close();
      throw e;
    }
  }

  /** Checks the data folder without changing or locking it, so a broker may be running on it. */
  public static void check(Config config) {
    Path path = config.get(Settings.DATA_DIR).toAbsolutePath().normalize();
    try {
      if (Files.exists(path) && !Files.isDirectory(path)) {
        throw new FileAlreadyExistsException(path.toString());
      }
      DataFolder.check(new RealDisk(), path, config.get(Settings.NODE));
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

  public String summary() {
    String kafka =
        tcpAddresses.stream().map(HostPort::toString).collect(Collectors.joining(" and "));
    return "Millrace node %d is serving Kafka clients on %s and http://%s, with its data in %s"
        .formatted(number, kafka, httpAddress, folder.path());
  }

  /** Blocks until clients are disconnected, every log is flushed, and the folder is unlocked. */
  @Override
  public synchronized void close() {
    if (!closed) {
      closed = true;
      handOver();
      serving = false;
      verticles.undeployAll();
      markIfClean();
      vertx.close().await();
      pools.close();
      folder.close();
    }
  }

  private void handOver() {
    if (serving && beat != null && view.current().members().size() > 1) {
      beat.stopping();
      metadata.until(now -> !now.isUp(number), HAND_OVER_MS);
    }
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

  private void deploy(boolean encodeBus) throws IOException {
    var loops = new Loops(pools, new Post(vertx, number, encodeBus));
    Owners owners = Owners.on(number, config.get(Settings.EVENT_LOOPS));
    var folders = new TopicFolders(disk, folder.topics());
    var reserve = new DiskReserve(disk, folder.path(), pools.disk());
    reserve.review();
    vertx.setPeriodic(DISK_REVIEW_MS, unused -> reserve.review());
    metrics.follow(view, reserve);
    var own = new OwnBeat(describeSelf(), folder.cleanRun(disk), view);
    beat = own;
    deployController(loops, own, folders);
    // Logs are touched only under a registered run, and by metadata that is up to date.
    awaitController(now -> now.isRunning(number, run));
    folders.tidy(view.current(), number);
    deployPartitions(loops, owners, folders, reserve);
    verticles.deploy(List.of(new GroupVerticle(config, view, owners, loops)));
    deployFrontEnds(new Broker.Shared(config, view, owners, loops));
    own.ready(own.current().node().listeningOn(advertised(), httpAddress));
    awaitController(now -> now.isUp(number));
    serving = true;
  }

  private NodeInfo describeSelf() throws IOException {
    return new NodeInfo(
        number,
        folder.id(disk),
        run,
        config.get(Settings.RACK).orElse(null),
        null,
        Map.of(),
        null,
        config.get(Settings.EVENT_LOOPS),
        NodeInfo.PROTOCOL_VERSION,
        DataFolder.FORMAT);
  }

  private Map<String, HostPort> advertised() {
    Map<String, HostPort> advertised = new TreeMap<>();
    List<ListenerConfig> listeners = config.tcpListeners();
    for (int i = 0; i < listeners.size(); i++) {
      advertised.put(
          listeners.get(i).name(),
          Objects.requireNonNullElse(listeners.get(i).advertised(), tcpAddresses.get(i)));
    }
    return advertised;
  }

  private void awaitController(Predicate<Metadata> done) {
    if (!metadata.until(done, REGISTER_MS)) {
      throw new StartupException("The metadata could not be stored in " + folder.path());
    }
  }

  private void deployController(Loops loops, OwnBeat own, TopicFolders folders) throws IOException {
    Journal journal = Journal.open(disk, folder.journal());
    folders.requireKnownTo(journal.loaded());
    var limits =
        new Controller.Limits(
            config.get(Settings.TOPICS_PARTITIONS),
            config.get(Settings.TOPICS_MAX_PARTITIONS),
            config.nodeCount());
    MetadataLog log = LocalLog.open(number, journal, view, pools.disk());
    var parts = new Controller.Parts(number, limits, view, log, Presence.ofOnly(own), Ids::random);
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
            new PartitionMeters(metrics.registry()),
            config.get(Settings.STORAGE_MAX_OPEN_FILES),
            config.get(Settings.PRODUCERS_EXPIRY_MS));
    partitions =
        owners.local().stream().map(at -> new PartitionVerticle(loops, at, shared)).toList();
    verticles.deploy(partitions);
  }

  private void deployFrontEnds(Broker.Shared shared) {
    var health = new Health(number, run, view);
    var status = new WebVerticle.Status(health::isReady, health::isRestartable, metrics::scrape);
    List<WebVerticle> web = WebVerticle.forNode(shared.acrossNodes(), status);
    verticles.deploy(web);
    httpAddress = web.get(0).address();
    List<KafkaVerticle> kafka =
        loops().mapToObj(n -> new KafkaVerticle(n, shared, metrics.registry())).toList();
    verticles.deploy(kafka);
    tcpAddresses = kafka.get(0).addresses();
  }

  private IntStream loops() {
    return IntStream.range(0, config.get(Settings.EVENT_LOOPS));
  }
}
