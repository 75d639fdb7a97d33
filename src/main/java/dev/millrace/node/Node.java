package dev.millrace.node;

import dev.millrace.broker.Broker;
import dev.millrace.bus.EnvelopeCodec;
import dev.millrace.bus.WorkerPools;
import dev.millrace.config.Config;
import dev.millrace.config.HostPort;
import dev.millrace.config.Settings;
import dev.millrace.disk.Disk;
import dev.millrace.disk.RealDisk;
import dev.millrace.group.GroupVerticle;
import dev.millrace.kafka.KafkaVerticle;
import dev.millrace.metadata.Controller;
import dev.millrace.metadata.ControllerVerticle;
import dev.millrace.metadata.Journal;
import dev.millrace.metadata.MetadataView;
import dev.millrace.model.Ids;
import dev.millrace.model.StartupException;
import dev.millrace.partition.DiskReserve;
import dev.millrace.partition.Owners;
import dev.millrace.partition.PartitionMeters;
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
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** One running broker. */
public final class Node implements AutoCloseable {
  private static final long DISK_REVIEW_MS = 500;

  /** What tests swap: the disk, and whether local bus messages are encoded as remote ones are. */
  public record Parts(Disk disk, boolean encodeBus) {}

  private final Config config;
  private final int number;
  private final DataFolder folder;
  private final Metrics metrics = new Metrics();
  private final WorkerPools pools = WorkerPools.create();
  private final MetadataView view = new MetadataView();
  private final Vertx vertx;
  private final Verticles verticles;
  private List<HostPort> tcpAddresses = List.of();
  private HostPort httpAddress = new HostPort("", 0);
  private volatile boolean serving;
  private boolean closed;

  private Node(Config config, DataFolder folder) {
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
    var node = new Node(config, folder);
    try {
      node.deploy(parts);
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
      serving = false;
      verticles.undeployAll();
      vertx.close().await();
      pools.close();
      folder.close();
    }
  }

  private void deploy(Parts parts) throws IOException {
    EnvelopeCodec.install(vertx, parts.encodeBus());
    var owners = new Owners(number, config.get(Settings.EVENT_LOOPS));
    var folders = new TopicFolders(parts.disk(), folder.topics());
    deployController(folders);
    deployPartitions(owners, folders);
    verticles.deploy(List.of(new GroupVerticle(config, view, owners, pools)));
    deployFrontEnds(new Broker.Shared(config, view, owners, pools));
    serving = true;
  }

  private void deployController(TopicFolders folders) throws IOException {
    Journal journal = Journal.open(folders.disk(), folder.journal());
    folders.reconcile(journal.loaded());
    var controller =
        new Controller(
            number,
            config.get(Settings.TOPICS_PARTITIONS),
            config.get(Settings.TOPICS_MAX_PARTITIONS),
            Ids::random);
    verticles.deploy(List.of(new ControllerVerticle(number, controller, journal, view, pools)));
  }

  private void deployPartitions(Owners owners, TopicFolders folders) {
    var reserve = new DiskReserve(folders.disk(), folder.path(), pools.disk());
    reserve.review();
    vertx.setPeriodic(DISK_REVIEW_MS, unused -> reserve.review());
    metrics.follow(view, reserve);
    var shared =
        new PartitionVerticle.Shared(
            owners,
            view,
            folders,
            reserve,
            pools,
            new PartitionMeters(metrics.registry()),
            config.get(Settings.STORAGE_MAX_OPEN_FILES),
            config.get(Settings.PRODUCERS_EXPIRY_MS));
    verticles.deploy(owners.all().stream().map(at -> new PartitionVerticle(at, shared)).toList());
  }

  private void deployFrontEnds(Broker.Shared shared) {
    var status = new WebVerticle.Status(() -> serving, () -> serving, metrics::scrape);
    List<WebVerticle> web = WebVerticle.forNode(shared, status);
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
