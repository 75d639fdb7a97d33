package dev.millrace.simulation;

import dev.millrace.bus.Address;
import dev.millrace.bus.Courier;
import dev.millrace.disk.FakeDisk;
import dev.millrace.disk.FakeDisk.Operation;
import dev.millrace.metadata.Beat.Phase;
import dev.millrace.metadata.Controller;
import dev.millrace.metadata.MetadataLog;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.NodeInfo;
import dev.millrace.metadata.OwnBeat;
import dev.millrace.partition.DiskReserve;
import dev.millrace.partition.Owners;
import dev.millrace.partition.PartitionMeters;
import dev.millrace.partition.PartitionService;
import dev.millrace.partition.TopicFolders;
import dev.millrace.transaction.Rules;
import dev.millrace.transaction.TransactionService;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.vertx.core.Future;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * One node's host: its disk, and the real controller, partitions and coordinator of its process.
 */
final class Machine {
  static final Path TOPICS = Path.of("/data/topics");

  private static final long HAND_OVER_MS = 3000;
  private static final int ROOMY_BYTES = 2 << 20;
  private static final Rules RULES = new Rules(60_000, 86_400_000, 1 << 20);
  private static final PartitionMeters METERS = new PartitionMeters(new CompositeMeterRegistry());

  private final Cluster cluster;
  private final int id;
  private final List<UUID> runs = new ArrayList<>();
  private FakeDisk disk;
  private UUID folderId;
  private UUID cleanRun;
  private boolean powered;
  private boolean syncsFail;
  private boolean hasFilled;

  private Run run;
  private MetadataView view;
  private OwnBeat own;
  private Heartbeats heartbeats;
  private Courier frontEnd;
  private List<PartitionService> services;
  private TransactionService transactions;
  private boolean closing;
  private int writesLeft;
  private Runnable onHalt;

  Machine(Cluster cluster, int id) {
    this.cluster = cluster;
    this.id = id;
    replaceDisk();
  }

  int id() {
    return id;
  }

  FakeDisk disk() {
    return disk;
  }

  UUID folderId() {
    return folderId;
  }

  /** Oldest first. */
  List<UUID> runs() {
    return runs;
  }

  Run run() {
    return run;
  }

  MetadataView view() {
    return view;
  }

  Heartbeats heartbeats() {
    return heartbeats;
  }

  /** Asks as a front end on this node would. Use it within {@link #run} only. */
  Courier frontEnd() {
    return frontEnd;
  }

  boolean isDown() {
    return run.hasEnded();
  }

  boolean refusesConnections() {
    return isDown() && powered;
  }

  boolean stoppedCleanly() {
    return isDown() && runs.get(runs.size() - 1).equals(cleanRun);
  }

  /** In the order of {@code Node}: controller, registration, tidying, partitions, ready. */
  void start() {
    note("starts");
    powered = true;
    closing = false;
    services = null;
    transactions = null;
    writesLeft = 0;
    runs.add(cluster.dice.id());
    run = new Run(cluster, id, this::endIfHalted);
    view = new MetadataView();
    int loops = cluster.dice.between(1, 2);
    var self =
        new NodeInfo(
            id, folderId, runs.get(runs.size() - 1), null, null, Map.of(), null, loops, 1, 1);
    own = new OwnBeat(self, cleanRun, view);
    heartbeats = new Heartbeats(cluster, id, run, own);
    MetadataLog log = cluster.consensus.join(id, run, view);
    var limits = new Controller.Limits(1, 100, 100, cluster.foundingNodes);
    new Controller(run, new Controller.Parts(id, limits, view, log, heartbeats, cluster.dice::id))
        .start();
    frontEnd = new Courier(run, new Address(id, "front-end"));
    frontEnd.open();
    view.watch(run, () -> openOnceRegistered(self));
  }

  /** Hands over, closes its logs, and then runs {@code then}, unless it dies first. */
  void stop(Runnable then) {
    note("is told to stop");
    run.execute(own::stopping);
    run.after(HAND_OVER_MS, () -> close(then));
    Runnable closeIfFenced =
        () -> {
          if (!view.current().isUp(id)) {
            close(then);
          }
        };
    view.watch(run, closeIfFenced);
    run.execute(closeIfFenced);
  }

  void kill() {
    note("is killed");
    end();
  }

  void cutPower() {
    note("loses power");
    powered = false;
    run.end();
    disk.kill();
    cluster.watchLosses(this, disk::crash);
  }

  /** Halts in the midst of its work on the disk, and then runs {@code fate}. */
  void haltAfterWrites(int writes, Runnable fate) {
    writesLeft = writes;
    onHalt = fate;
  }

  void wipe() {
    note("gets an empty folder");
    replaceDisk();
    cluster.ledgers().forEach(ledger -> ledger.keepers().onLoss(this, 0));
  }

  void failSyncs(boolean fail) {
    syncsFail = fail;
    disk.failSyncs(fail);
  }

  void fillDisk() {
    note("has a full disk");
    hasFilled = true;
    disk.fill();
  }

  void makeRoom() {
    if (hasFilled) {
      disk.setCapacity(ROOMY_BYTES);
    }
  }

  private void replaceDisk() {
    disk = new FakeDisk(cluster.dice.between(0, 1 << 30));
    disk.watch(this::onDiskOperation);
    folderId = cluster.dice.id();
    cleanRun = null;
    syncsFail = false;
    hasFilled = false;
  }

  private void onDiskOperation(Operation operation, Path path) {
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
    if (services != null || closing || !view.current().isRunning(id, self.run())) {
      return;
    }
    var folders = new TopicFolders(disk, TOPICS);
    try {
      folders.tidy(view.current(), id);
    } catch (IOException halted) {
      return;
    }
    var reserve = new DiskReserve(disk, TOPICS.getParent(), task -> run.after(1, task));
    // On a disk without a limit, its 4 MB of filler would take longer than all else.
    run.every(
        500,
        () -> {
          if (hasFilled) {
            reserve.review();
          }
        });
    Owners owners = Owners.on(id, self.loops());
    var shared =
        new PartitionService.Shared(
            self.run(), owners, view, folders, reserve, METERS, 8, 86_400_000);
    services = owners.local().stream().map(at -> new PartitionService(run, at, shared)).toList();
    Future.all(services.stream().map(PartitionService::start).toList())
        .onSuccess(
            unused -> {
              transactions = new TransactionService(run, id, RULES, view, owners);
              transactions.start();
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
    }
    List<Future<Boolean>> flushed =
        services == null ? List.of() : services.stream().map(PartitionService::stop).toList();
    Future.all(flushed)
        .onComplete(
            unused -> {
              if (!flushed.isEmpty() && flushed.stream().allMatch(Future::result)) {
                cleanRun = runs.get(runs.size() - 1);
              }
              end();
              note(stoppedCleanly() ? "has stopped cleanly" : "has stopped, but not cleanly");
              then.run();
            });
  }

  private void end() {
    run.end();
    disk.kill();
    cluster.everyMachine().forEach(other -> other.heartbeats().onRefused(id));
  }

  private void note(String what) {
    cluster.trace.note("node " + id + " " + what);
  }
}
