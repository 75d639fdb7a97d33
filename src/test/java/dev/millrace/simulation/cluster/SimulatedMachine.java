package dev.millrace.simulation.cluster;

import dev.millrace.broker.NodeServices;
import dev.millrace.bus.Address;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.config.Config;
import dev.millrace.disk.Disk;
import dev.millrace.disk.FakeDisk;
import dev.millrace.disk.FakeDisk.Operation;
import dev.millrace.group.GroupService;
import dev.millrace.log.wal.WalLimits;
import dev.millrace.metadata.LocalHeartbeat;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.NodeHeartbeat.Phase;
import dev.millrace.metadata.NodeInfo;
import dev.millrace.metadata.controller.Controller;
import dev.millrace.metadata.controller.ControllerLimits;
import dev.millrace.metadata.progress.NodeProgress;
import dev.millrace.metadata.store.MetadataLog;
import dev.millrace.model.StartupException;
import dev.millrace.partition.PartitionService;
import dev.millrace.partition.TopicFolders;
import dev.millrace.partition.api.PartitionOwners;
import dev.millrace.partition.repair.ScrubPace;
import dev.millrace.partition.replica.DiskReserve;
import dev.millrace.partition.replica.PartitionMeters;
import dev.millrace.transaction.TransactionLimits;
import dev.millrace.transaction.TransactionService;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.vertx.core.Future;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * One node's host: its disk, and the real controller, partitions, coordinators and front ends of
 * its process.
 */
public final class SimulatedMachine {
  public static final Path TOPICS = Path.of("/data/topics");
  static final Path WAL = TOPICS.resolveSibling("wal");

  /** Low enough that the small logs here are throttled. */
  public static final long MOVE_BYTES_PER_SECOND = 50_000;

  private static final long CONTROLLED_SHUTDOWN_MS = 3000;
  private static final int ROOMY_BYTES = 2 << 20;
  private static final TransactionLimits TRANSACTION_LIMITS =
      new TransactionLimits(60_000, 86_400_000, 1 << 20);
  private static final ScrubPace SCRUB_PACE = new ScrubPace(1 << 30, 1500, 4000);
  private static final PartitionMeters METERS = new PartitionMeters(new CompositeMeterRegistry());

  private final SimulatedCluster cluster;
  private final int id;
  private final Config config;
  private final List<UUID> incarnations = new ArrayList<>();
  private FakeDisk disk;

  private boolean hasUnseenDisk;

  /** Whether the segments may lack what only the write-ahead log has, as after a power cut. */
  private boolean needsReplay;

  private FakeDisk replayedCopy;
  private UUID folderId;
  private UUID cleanIncarnation;
  private boolean powered;
  private boolean syncsFail;
  private boolean hasFilled;

  private SimulatedLoop loop;
  private MetadataView view;
  private DiskReserve reserve;
  private NodeProgress progress;
  private LocalHeartbeat own;
  private SimulatedHeartbeats heartbeats;
  private RpcEndpoint rpc;
  private List<PartitionService> services;
  private TransactionService transactions;
  private GroupService groups;
  private List<SimulatedFrontEnd> frontEnds;
  private boolean closing;
  private int writesLeft;
  private Runnable onHalt;

  SimulatedMachine(SimulatedCluster cluster, int id) {
    this.cluster = cluster;
    this.id = id;
    config = Config.of(Map.of("node", String.valueOf(id), "groups.max-bytes", "1048576"));
    replaceDisk();
  }

  public int id() {
    return id;
  }

  public FakeDisk disk() {
    return disk;
  }

  /** The files as the node has them, or will once it has replayed its write-ahead log. */
  FakeDisk recoverableFiles() {
    if (needsReplay && replayedCopy == null) {
      try {
        replayedCopy = disk.copyOf(TOPICS.getParent());
        new TopicFolders(replayedCopy, TOPICS).replayWal(Runnable::run, loop.nowMs());
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return needsReplay ? replayedCopy : disk;
  }

  /** Returns whether it could. Only a failing, full or halted disk may prevent it. */
  public boolean replayWal() {
    replayedCopy = null;
    try {
      reserve.releaseIfFull();
      new TopicFolders(disk, TOPICS).replayWal(Runnable::run, loop.nowMs());
      needsReplay = false;
      return true;
    } catch (IOException | StartupException failure) {
      Invariant.NOTHING_UNEXPECTED.require(
          (syncsFail || hasFilled || disk.isHalted()) && !failure.toString().contains("damaged"),
          failure::toString);
      log("cannot replay its write-ahead log: " + failure.getMessage());
      return false;
    }
  }

  UUID folderId() {
    return folderId;
  }

  /** Oldest first. */
  List<UUID> incarnations() {
    return incarnations;
  }

  public SimulatedLoop loop() {
    return loop;
  }

  public MetadataView view() {
    return view;
  }

  SimulatedHeartbeats heartbeats() {
    return heartbeats;
  }

  /** Calls partitions and coordinators directly, without a broker. Use it on {@link #loop} only. */
  public RpcEndpoint rpc() {
    return rpc;
  }

  /** None until the node has started. */
  List<SimulatedFrontEnd> frontEnds() {
    return isDown() ? List.of() : frontEnds;
  }

  public boolean isDown() {
    return loop.hasEnded();
  }

  boolean refusesConnections() {
    return isDown() && powered;
  }

  public boolean stoppedCleanly() {
    return isDown() && incarnations.get(incarnations.size() - 1).equals(cleanIncarnation);
  }

  /**
   * In the order of {@code Node}: replay, controller, registration, stale folders, partitions,
   * coordinators, front ends, ready.
   */
  public void start() {
    log("starts");
    powered = true;
    closing = false;
    services = null;
    transactions = null;
    groups = null;
    frontEnds = List.of();
    writesLeft = 0;
    incarnations.add(cluster.random.id());
    loop = new SimulatedLoop(cluster, id, this::endIfHalted);
    view = new MetadataView();
    reserve = new DiskReserve(disk, TOPICS.getParent(), task -> loop.after(1, task));
    int loops = cluster.random.between(1, 2);
    var self =
        new NodeInfo(
            id,
            folderId,
            incarnations.get(incarnations.size() - 1),
            null,
            null,
            Map.of(),
            null,
            loops,
            1,
            1);
    try {
      progress = NodeProgress.open(disk, TOPICS.getParent());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    own = new LocalHeartbeat(self, cleanIncarnation, progress, view);
    heartbeats = new SimulatedHeartbeats(cluster, id, loop, own);
    MetadataLog metadataLog = cluster.raft.join(id, loop, view);
    var limits = new ControllerLimits(1, 100, 100, cluster.initialNodes, null);
    new Controller(
            loop,
            new Controller.Dependencies(
                id, limits, view, metadataLog, heartbeats, cluster.random::id))
        .start();
    rpc = new RpcEndpoint(loop, new Address(id, "direct"));
    rpc.open();
    view.watch(loop, () -> openOnceRegistered(self));
    cluster.beforeEachStart.accept(this);
    if (!replayWal() && !disk.isHalted()) {
      end();
      cluster.scheduler.after(500, () -> cluster.startIfDown(this));
    }
    endIfHalted();
  }

  /**
   * Does a controlled shutdown, closes the logs, and then runs {@code then}, unless the node dies
   * first.
   */
  public void stop(Runnable then) {
    log("is told to stop");
    loop.execute(own::stopping);
    loop.after(CONTROLLED_SHUTDOWN_MS, () -> close(then));
    Runnable closeIfFenced =
        () -> {
          if (!view.current().isUp(id)) {
            close(then);
          }
        };
    view.watch(loop, closeIfFenced);
    loop.execute(closeIfFenced);
  }

  public void kill() {
    log("is killed");
    end();
  }

  public void cutPower() {
    log("loses power");
    powered = false;
    loop.end();
    disk.kill();
    cluster.recordLosses(
        this,
        () -> {
          disk.crash();
          needsReplay = true;
          replayedCopy = null;
        });
  }

  /** Halts in the midst of its work on the disk, and then runs {@code crash}. */
  public void haltAfterWrites(int writes, Runnable crash) {
    writesLeft = writes;
    onHalt = crash;
  }

  /** Whether its disk was replaced, and it has not registered since. */
  boolean hasUnseenDisk() {
    return hasUnseenDisk;
  }

  public void replaceWithEmptyDisk() {
    log("gets an empty folder");
    replaceDisk();
    cluster.partitions().forEach(partition -> partition.lossModel().onLoss(this, 0));
  }

  /** As a snapshot of the volume takes it, whether the node runs or not. */
  public DataFolderCopy copyDataFolder() {
    return DataFolderCopy.of(disk, folderId, cleanIncarnation);
  }

  public void restore(DataFolderCopy copy) {
    log("gets an old copy of its data folder");
    replaceDisk();
    copy.restore(TOPICS.getParent(), disk);
    folderId = copy.folderId();
    cleanIncarnation = copy.cleanIncarnation();
    needsReplay = true;
    replayedCopy = null;
    cluster.partitions().forEach(partition -> partition.lossModel().onLoss(this, 0));
  }

  public void failSyncs(boolean fail) {
    syncsFail = fail;
    disk.failSyncs(fail);
  }

  public void fillDisk() {
    log("has a full disk");
    hasFilled = true;
    disk.fill();
  }

  public void makeRoom() {
    if (hasFilled) {
      disk.setCapacity(ROOMY_BYTES);
    }
  }

  private void replaceDisk() {
    disk = new FakeDisk(cluster.random.between(0, 1 << 30));
    try {
      disk.createDirectoriesDurably(TOPICS.getParent());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    disk.watch(this::onDiskOperation);
    folderId = cluster.random.id();
    hasUnseenDisk = true;
    needsReplay = false;
    cleanIncarnation = null;
    syncsFail = false;
    hasFilled = false;
  }

  private void onDiskOperation(Operation operation, Path path) {
    if (!isDown()) {
      cluster.diskWatcher.onOperation(this, operation, path);
    }
    if (operation == Operation.READ || operation == Operation.OPEN || operation == Operation.LIST) {
      return;
    }
    if (syncsFail && (operation == Operation.SYNC || operation == Operation.SYNC_DIRECTORY)) {
      cluster.onFailedSync(this, path);
    }
    if (!isDown() && writesLeft > 0 && --writesLeft == 0) {
      disk.halt();
    }
  }

  private void endIfHalted() {
    if (disk.isHalted()) {
      onHalt.run();
    }
  }

  private void openOnceRegistered(NodeInfo self) {
    if (services != null || closing || !view.current().isRegistered(id, self.incarnation())) {
      return;
    }
    hasUnseenDisk = false;
    var folders = new TopicFolders(disk, TOPICS);
    Metadata metadata = view.current();
    progress.onRegistered(metadata.version(), metadata.markOf(id), metadata.partitionsOn(id));
    try {
      folders.deleteStale(metadata, id);
    } catch (IOException halted) {
      return;
    }
    // On a disk without a limit, its 4 MB of filler would take longer than all else.
    loop.every(
        500,
        () -> {
          if (hasFilled) {
            reserve.check();
          }
        });
    PartitionOwners owners = PartitionOwners.on(id, self.loops());
    var walLimits =
        new WalLimits(
            cluster.random.between(4, 16) * Disk.DIRECT_ALIGNMENT,
            cluster.random.between(2, 4),
            4000,
            cluster.random.pick(List.of(130, 1000, 1000)));
    var shared =
        new PartitionService.NodeResources(
            self.incarnation(),
            owners,
            view,
            folders,
            progress,
            reserve,
            METERS,
            walLimits,
            SCRUB_PACE,
            8,
            86_400_000,
            MOVE_BYTES_PER_SECOND);
    services = owners.local().stream().map(at -> new PartitionService(loop, at, shared)).toList();
    Future.all(services.stream().map(PartitionService::start).toList())
        .onSuccess(
            unused -> {
              transactions = new TransactionService(loop, id, TRANSACTION_LIMITS, view, owners);
              transactions.start();
              var node = new NodeServices(config, view, owners);
              groups = new GroupService(loop, config, view, owners, node.authorizer());
              groups.start();
              frontEnds = SimulatedFrontEnd.start(loop, node, self.loops());
              if (own.current().phase() == Phase.STARTING) {
                own.ready(self);
              }
            });
  }

  private void close(Runnable then) {
    if (closing) {
      return;
    }
    closing = true;
    if (transactions != null) {
      transactions.stop();
      groups.stop();
    }
    List<Future<Boolean>> flushed =
        services == null ? List.of() : services.stream().map(PartitionService::stop).toList();
    Future.all(flushed)
        .onComplete(
            unused -> {
              if (!flushed.isEmpty() && flushed.stream().allMatch(Future::result)) {
                cleanIncarnation = incarnations.get(incarnations.size() - 1);
              }
              end();
              log(stoppedCleanly() ? "has stopped cleanly" : "has stopped, but not cleanly");
              then.run();
            });
  }

  private void end() {
    loop.end();
    disk.kill();
    cluster.allMachines().forEach(other -> other.heartbeats().onRefused(id));
  }

  void log(String what) {
    cluster.trace.log("node " + id + " " + what);
  }
}
