package dev.millrace.node;

import dev.millrace.bus.WorkerPools;
import dev.millrace.cluster.ClusterFolder;
import dev.millrace.config.Config;
import dev.millrace.config.HostPort;
import dev.millrace.config.Settings;
import dev.millrace.disk.Disk;
import dev.millrace.disk.RealDisk;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.progress.NodeProgress;
import dev.millrace.model.StartupException;
import dev.millrace.pipe.PipeValidator;
import dev.millrace.pipe.definition.PipeDefinition;
import dev.millrace.tls.TlsContexts;
import dev.millrace.web.WebVerticle;
import io.netty.buffer.ByteBufAllocator;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.file.FileSystemOptions;
import io.vertx.micrometer.MicrometerMetricsFactory;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;

/** One running broker. */
public final class Node implements AutoCloseable {

  /** What tests swap: the disk, and whether local bus messages are encoded as remote ones are. */
  public record Parts(Disk disk, boolean encodeBus) {}

  private final Config config;
  private final int nodeId;
  private final TlsContexts tls;

  private final DataFolder folder;

  private final WorkerPools pools;
  private final ClusterMode mode;
  private final CompletableFuture<StartupException> fatal = new CompletableFuture<>();

  private final Vertx vertx;
  private final NodeDeployment deployment;

  private boolean closed;

  private Node(
      Config config, Disk disk, DataFolder folder, TlsContexts tls, BooleanSupplier mustStop)
      throws IOException {
    this.config = config;
    this.tls = tls;

    this.folder = folder;
    nodeId = config.get(Settings.NODE);

    var progress = NodeProgress.open(disk, folder.path());
    var view = new MetadataView();
    pools = WorkerPools.create();
    var nodeContext =
        new NodeContext(
            config, tls, disk, folder, progress, UUID.randomUUID(), view, new MetadataWaiter(view));
    mode =
        config.get(Settings.CLUSTER_MEMBERS).isEmpty()
            ? new SingleNodeMode(nodeContext, pools.disk())
            : new MultiNodeMode(nodeContext, mustStop, fatal);
    NodeMetrics metrics;
    try {
      metrics = new NodeMetrics();
      vertx =
          mode.vertx(
              Vertx.builder()
                  .withTransport(BoundedEpollTransport.ifAvailable())
                  .withMetrics(new MicrometerMetricsFactory(metrics.registry())),
              vertxOptions(config));
    } catch (RuntimeException e) {
      mode.close();
      throw e;
    }
    deployment = new NodeDeployment(nodeContext, mode, vertx, pools, metrics);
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
    try {
      return startOnce(config, parts, mustStop);
    } catch (StartupException failure) {
      if (failure.isCuredByRestart()) {
        return startOnce(config, parts, mustStop);
      }
      throw failure;
    }
  }

  private static Node startOnce(Config config, Parts parts, BooleanSupplier mustStop) {
    List<PipeDefinition> pipes = PipeValidator.validateConfigFile(config);
    NetworkExposureCheck.check(config);
    var folder =
        DataFolder.open(parts.disk(), config.get(Settings.DATA_DIR), config.get(Settings.NODE));
    Node node = null;
    TlsContexts tls = null;
    try {
      tls = new TlsContexts(config);
      node = new Node(config, parts.disk(), folder, tls, mustStop);
      node.deployment.deploy(parts.encodeBus(), pipes);
      return node;
    } catch (IOException | RuntimeException e) {
      // Closing waits too, and must not be cut short.
      boolean interrupted = Thread.interrupted();
      if (node == null) {
        folder.close();
        Optional.ofNullable(tls).ifPresent(TlsContexts::close);
      } else {
        node.close();
      }
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
      throw e instanceof RuntimeException failure ? failure : DataFolder.unusable(folder.path(), e);
    }
  }

  /** Loads what {@link #start} is slowest to, in its order. Call it earlier, on another thread. */
  public static void preload() {
    var unusedMetrics = new NodeMetrics();
    var unusedAllocator = ByteBufAllocator.DEFAULT;
    WebVerticle.preload();
  }

  /** Checks the data folder without changing or locking it, so a broker may be running on it. */
  public static void check(Config config) {
    NetworkExposureCheck.check(config);
    new TlsContexts(config).close();
    PipeValidator.validateConfigFile(config);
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
    return deployment.tcpAddresses();
  }

  public HostPort httpAddress() {
    return deployment.httpAddress();
  }

  /** Completes, with the reason, if the cluster rejects this node. The node must then be closed. */
  public CompletableFuture<StartupException> expelled() {
    return fatal.copy();
  }

  public String summary() {
    String kafka =
        tcpAddresses().stream().map(HostPort::toString).collect(Collectors.joining(" and "));
    return "Millrace node %d is serving Kafka clients on %s and %s://%s, with its data in %s"
        .formatted(
            nodeId, kafka, config.httpUsesTls() ? "https" : "http", httpAddress(), folder.path());
  }

  /** Blocks until clients are disconnected, every log is flushed, and the folder is unlocked. */
  @Override
  public synchronized void close() {
    if (!closed) {
      closed = true;
      mode.transferLeadership();
      deployment.undeploy();

      mode.close();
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
        .setMetricsOptions(NodeMetrics.vertxOptions())
        .setFileSystemOptions(
            new FileSystemOptions()
                .setClassPathResolvingEnabled(false)
                .setFileCachingEnabled(false));
  }
}
