package dev.millrace.node;

import dev.millrace.audit.AuditEvent;
import dev.millrace.broker.NodeServices;
import dev.millrace.broker.audit.UnwrittenEntries;
import dev.millrace.bus.LoopFactory;
import dev.millrace.bus.MessageRouter;
import dev.millrace.bus.WorkerPools;
import dev.millrace.config.Config;
import dev.millrace.config.HostPort;
import dev.millrace.config.ListenerConfig;
import dev.millrace.config.Settings;
import dev.millrace.group.GroupVerticle;
import dev.millrace.kafka.KafkaVerticle;
import dev.millrace.log.wal.WalLimits;
import dev.millrace.metadata.LocalHeartbeat;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.controller.Controller;
import dev.millrace.metadata.controller.ControllerLimits;
import dev.millrace.metadata.controller.ControllerVerticle;
import dev.millrace.model.Ids;
import dev.millrace.model.Principal;
import dev.millrace.net.ConnectionLimit;
import dev.millrace.net.ConnectionPolicy;
import dev.millrace.partition.PartitionService;
import dev.millrace.partition.PartitionVerticle;
import dev.millrace.partition.TopicFolders;
import dev.millrace.partition.api.PartitionOwners;
import dev.millrace.partition.repair.ScrubPace;
import dev.millrace.partition.replica.DiskReserve;
import dev.millrace.pipe.PipeVerticle;
import dev.millrace.pipe.definition.PipeDefinition;
import dev.millrace.registry.RegistryVerticle;
import dev.millrace.stream.SharedStreamState;
import dev.millrace.stream.catchup.SpareWorker;
import dev.millrace.transaction.TransactionVerticle;
import dev.millrace.web.NodeProbes;
import dev.millrace.web.WebVerticle;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A node's verticles, started from the controller up to the front ends. Every method may block. */
final class NodeDeployment {
  private static final Logger LOG = LoggerFactory.getLogger(NodeDeployment.class);
  private static final long DISK_CHECK_MS = 500;

  private final NodeContext nodeContext;
  private final Config config;
  private final MetadataView view;
  private final int nodeId;
  private final ClusterMode mode;
  private final Vertx vertx;
  private final WorkerPools pools;
  private final NodeMetrics metrics;
  private final VerticleStack verticles;
  private final ConnectionLimit connections;
  private List<HostPort> tcpAddresses = List.of();
  private HostPort httpAddress = new HostPort("", 0);
  private List<PartitionVerticle> partitions = List.of();
  private @Nullable SharedStreamState streamState;

  NodeDeployment(
      NodeContext nodeContext,
      ClusterMode mode,
      Vertx vertx,
      WorkerPools pools,
      NodeMetrics metrics) {
    this.nodeContext = nodeContext;
    this.mode = mode;
    this.vertx = vertx;
    this.pools = pools;
    this.metrics = metrics;
    config = nodeContext.config();
    view = nodeContext.view();
    nodeId = config.get(Settings.NODE);
    verticles = new VerticleStack(vertx);
    connections = new ConnectionLimit(config);
  }

  List<HostPort> tcpAddresses() {
    return tcpAddresses;
  }

  HostPort httpAddress() {
    return httpAddress;
  }

  /** Stops the verticles, and records a clean shutdown if every log was flushed. */
  void undeploy() {
    connections.closeListeners();
    verticles.undeployAll();
    if (streamState != null) {
      streamState.close();
    }
    if (!partitions.isEmpty() && partitions.stream().allMatch(PartitionVerticle::stoppedCleanly)) {
      try {
        nodeContext.folder().markClean(nodeContext.disk(), nodeContext.incarnation());
      } catch (IOException e) {
        LOG.warn("The clean stop could not be noted: {}", e.getMessage());
      }
    }
  }

  void deploy(boolean encodeBus, List<PipeDefinition> pipes) throws IOException {
    var router = new MessageRouter(vertx, nodeId, encodeBus);
    mode.connect(vertx, router);
    var loops = new LoopFactory(pools, router);
    PartitionOwners owners = PartitionOwners.on(nodeId, config.get(Settings.EVENT_LOOPS));
    var folders = new TopicFolders(nodeContext.disk(), nodeContext.folder().topics());
    var reserve = new DiskReserve(nodeContext.disk(), nodeContext.folder().path(), pools.disk());
    reserve.releaseIfFull();
    folders.replayWal(pools.disk(), System.currentTimeMillis());
    reserve.check();
    vertx.setPeriodic(DISK_CHECK_MS, unused -> reserve.check());
    metrics.registerGauges(view, reserve);
    deployController(loops);
    // Logs are opened only once this incarnation is registered, and so with metadata that is up to
    // date.
    mode.awaitController(() -> view.current().isRegistered(nodeId, nodeContext.incarnation()));
    Metadata metadata = view.current();
    nodeContext
        .progress()
        .onRegistered(metadata.version(), metadata.markOf(nodeId), metadata.partitionsOn(nodeId));
    folders.deleteStale(metadata, nodeId);
    deployPartitions(loops, owners, folders, reserve);
    view.setLiveness(mode.liveness());
    var shared = new NodeServices(config, view, owners);
    deployAudit(loops, shared);
    verticles.deploy(List.of(new GroupVerticle(config, view, owners, loops, shared.authorizer())));
    verticles.deploy(List.of(new TransactionVerticle(config, view, owners, loops)));
    verticles.deploy(List.of(new RegistryVerticle(config, view, owners, loops)));
    var streams =
        new SharedStreamState(
            config,
            nodeContext.folder().path().resolve("views"),
            Runtime.getRuntime().maxMemory(),
            new SpareWorker(
                metrics.partitions()::storedBytes, metrics.partitions()::replicatedBytes),
            metrics.registry());
    streamState = streams;
    verticles.deploy(
        List.of(
            new PipeVerticle(
                loops, shared.acrossNodes(), pipes, streams.tables(), metrics.registry())));
    deployFrontEnds(loops, shared, streams);
    mode.onFrontEndsStarted();
    LocalHeartbeat heartbeat = mode.heartbeat();
    heartbeat.ready(heartbeat.current().node().listeningOn(advertised(), reachable(httpAddress)));
    mode.awaitController(() -> view.current().isUp(nodeId));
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

  /**
   * Other nodes cannot advertise a wildcard address, so this node's host in the cluster replaces
   * one.
   */
  private HostPort reachable(HostPort bound) {
    HostPort peer = mode.heartbeat().current().node().peer();
    return peer != null && bound.isWildcard() ? new HostPort(peer.host(), bound.port()) : bound;
  }

  private void deployController(LoopFactory loops) {
    var limits =
        new ControllerLimits(
            config.get(Settings.TOPICS_PARTITIONS),
            config.get(Settings.TOPICS_MAX),
            config.get(Settings.TOPICS_MAX_PARTITIONS),
            config.nodeCount(),
            config.get(Settings.AUDIT_ENABLED)
                ? new ControllerLimits.AuditRetention(
                    config.get(Settings.AUDIT_RETENTION_MS),
                    config.get(Settings.AUDIT_RETENTION_BYTES).orElse(-1L))
                : null);
    var parts =
        new Controller.Dependencies(nodeId, limits, view, mode.log(), mode.liveness(), Ids::random);
    verticles.deploy(List.of(new ControllerVerticle(loops, parts)));
  }

  private void deployAudit(LoopFactory loops, NodeServices shared) throws IOException {
    if (shared.audit().isEnabled()) {
      var unwritten = new UnwrittenEntries(nodeContext.disk(), nodeContext.folder().path());
      verticles.deploy(List.of(new AuditVerticle(loops, shared.acrossNodes(), unwritten)));
    }
    if (!config.get(Settings.CLUSTER_MEMBERS).isEmpty()) {
      shared.audit().record(AuditEvent.of(Principal.NODE, "node.join", "node:" + nodeId));
    }
  }

  private void deployPartitions(
      LoopFactory loops, PartitionOwners owners, TopicFolders folders, DiskReserve reserve) {
    var shared =
        new PartitionService.NodeResources(
            nodeContext.incarnation(),
            owners,
            view,
            folders,
            nodeContext.progress(),
            reserve,
            metrics.partitions(),
            WalLimits.forEachOf(owners.local().size()),
            ScrubPace.forEachOf(owners.local().size()),
            config.get(Settings.STORAGE_MAX_OPEN_FILES),
            config.get(Settings.PRODUCERS_EXPIRY_MS),
            config.get(Settings.CLUSTER_MOVE_BYTES_PER_SECOND));
    partitions =
        owners.local().stream().map(at -> new PartitionVerticle(loops, at, shared)).toList();
    verticles.deploy(partitions);
  }

  private void deployFrontEnds(LoopFactory loops, NodeServices shared, SharedStreamState streams) {
    var health =
        new NodeHealth(
            nodeId, nodeContext.incarnation(), view, mode.liveness(), mode::canSpareVote);
    var status =
        new NodeProbes(
            health::isReady,
            health::reasonNotToStop,
            () -> metrics.partitions().damagedRanges() == 0,
            metrics::scrape);
    var connectionPolicy = new ConnectionPolicy(nodeContext.tls(), connections);
    List<WebVerticle> web =
        WebVerticle.forNode(loops, shared.acrossNodes(), connectionPolicy, status, streams);
    verticles.deploy(web);
    httpAddress = web.get(0).address();
    List<KafkaVerticle> kafka =
        loops()
            .mapToObj(
                n ->
                    new KafkaVerticle(
                        n,
                        loops,
                        shared,
                        streams,
                        connectionPolicy,
                        metrics.registry(),
                        metrics.requestTimes()))
            .toList();
    verticles.deploy(kafka);
    tcpAddresses = kafka.get(0).addresses();
    verticles.deploy(loops().mapToObj(n -> metrics.loopProbe()).toList());
  }

  private IntStream loops() {
    return IntStream.range(0, config.get(Settings.EVENT_LOOPS));
  }
}
