package dev.millrace.simulation.cluster;

import dev.millrace.disk.FakeDisk;
import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.NodeRegistration;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.controller.ControllerClient;
import dev.millrace.metadata.controller.ControllerRequest;
import dev.millrace.model.PartitionId;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * The simulated nodes, their network and metadata log, and a record of what each partition has
 * promised.
 */
public final class SimulatedCluster implements AutoCloseable {
  public final EventScheduler scheduler = new EventScheduler();
  public final Trace trace = new Trace(scheduler);
  public final SeededRandom random;
  public final SimulatedNetwork network;
  public final SimulatedRaft raft;
  final int initialNodes;
  boolean checksSyncs = true;
  Consumer<SimulatedMachine> beforeEachStart = machine -> {};
  DiskWatcher diskWatcher = (machine, operation, path) -> {};

  private final Map<Integer, SimulatedMachine> machines = new TreeMap<>();
  private final Set<Integer> removed = new HashSet<>();
  private final Map<PartitionId, TrackedPartition> partitions = new LinkedHashMap<>();

  private long firstFailedSyncMs = Long.MAX_VALUE;

  public SimulatedCluster(SeededRandom random, int nodes) {
    this.random = random;
    initialNodes = nodes;
    network = new SimulatedNetwork(this);
    raft = new SimulatedRaft(this);
    for (int i = 0; i < nodes; i++) {
      addNode();
    }
  }

  /** Sees each operation of a running node on its disk, before it happens. */
  public interface DiskWatcher {
    void onOperation(SimulatedMachine machine, FakeDisk.Operation operation, Path path);
  }

  /** Leaves a missing sync to be found by what a power cut then loses. */
  public void trustSyncs() {
    checksSyncs = false;
  }

  public void watchDisks(DiskWatcher watcher) {
    diskWatcher = watcher;
  }

  /** The bug is applied to each machine now, and as each of its processes starts. */
  public void plant(Consumer<SimulatedMachine> bug) {
    beforeEachStart = bug;
    machines.values().forEach(bug);
  }

  public void addNode() {
    var machine = new SimulatedMachine(this, machines.size() + 1);
    machines.put(machine.id(), machine);
    machine.start();
  }

  public SimulatedMachine machine(int node) {
    return machines.get(node);
  }

  /** Without the machines that were removed. */
  public List<SimulatedMachine> machines() {
    return machines.values().stream().filter(each -> !removed.contains(each.id())).toList();
  }

  /** A front end of any node. Empty if that node is down or starting. */
  public Optional<SimulatedFrontEnd> anyFrontEnd() {
    List<SimulatedFrontEnd> frontEnds = random.pick(machines()).frontEnds();
    return frontEnds.isEmpty() ? Optional.empty() : Optional.of(random.pick(frontEnds));
  }

  public Collection<SimulatedMachine> allMachines() {
    return machines.values();
  }

  /** The partitions of users' topics that still exist. */
  public List<TrackedPartition> partitions() {
    return List.copyOf(partitions.values());
  }

  public StoredLog stored(int node, PartitionId id) {
    TrackedPartition partition = partitions.get(id);
    return partition == null ? StoredLog.NONE : partition.storedOn(node);
  }

  public void startIfDown(SimulatedMachine machine) {
    if (machine.isDown() && !removed.contains(machine.id())) {
      machine.start();
    }
  }

  /** Calls the controller through any node. If that node dies, no response comes. */
  public <R> Future<R> callController(ControllerRequest<R> request) {
    SimulatedMachine via = random.pick(machines());
    Promise<R> response = Promise.promise();
    var client = new ControllerClient(via.loop(), via.rpc(), via.view());
    via.loop().execute(() -> client.call(request).onComplete(response));
    return response.future();
  }

  /** Runs until there is nothing to wait for, which {@code awaited} says by an empty list. */
  public void await(Invariant invariant, long limitMs, Supplier<List<String>> awaited) {
    long deadlineMs = scheduler.nowMs() + limitMs;
    for (List<String> open = awaited.get(); !open.isEmpty(); open = awaited.get()) {
      invariant.require(scheduler.nowMs() < deadlineMs, open::toString);
      scheduler.runFor(250);
    }
  }

  /** For {@link #await}: repeats the step until it is done. */
  public static Supplier<List<String>> retrying(
      Runnable step, BooleanSupplier isDone, String problem) {
    return () -> {
      if (isDone.getAsBoolean()) {
        return List.of();
      }
      step.run();
      return List.of(problem);
    };
  }

  /** Records what each replica loses in a power cut, where that can excuse a loss. */
  void recordLosses(SimulatedMachine machine, Runnable powerCut) {
    List<TrackedPartition> exposed =
        partitions().stream()
            .filter(partition -> !partition.flushesFirst() && !machine.stoppedCleanly())
            .toList();
    List<StoredLog> before = exposed.stream().map(each -> each.storedOn(machine.id())).toList();
    powerCut.run();
    for (int i = 0; i < exposed.size(); i++) {
      TrackedPartition partition = exposed.get(i);
      StoredLog left = partition.storedOn(machine.id());
      before.get(i).batches().stream()
          .filter(batch -> !left.holds(batch))
          .findFirst()
          .ifPresent(
              lost -> {
                trace.cover(Coverage.TAIL_LOST);
                trace.log("node " + machine.id() + " has lost " + partition + " from " + lost);
                partition.lossModel().onLoss(machine, lost.offset());
              });
    }
  }

  /** Whether any fsync had failed that long ago. */
  public boolean hadFailedSync(long agoMs) {
    return firstFailedSyncMs <= scheduler.nowMs() - agoMs;
  }

  /** A failed fsync excuses no loss from a topic that syncs every write. */
  void onFailedSync(SimulatedMachine machine, Path path) {
    firstFailedSyncMs = Math.min(firstFailedSyncMs, scheduler.nowMs());
    for (TrackedPartition partition : partitions.values()) {
      if (path.startsWith(partition.folder()) || partition.folder().startsWith(path)) {
        trace.cover(Coverage.FLUSH_FAILED);
        if (!partition.flushesFirst()) {
          partition.lossModel().onLoss(machine, 0);
        }
      }
    }
  }

  void onCommitted(Metadata before, Metadata now) {
    for (NodeRegistration registration : now.registrations()) {
      NodeRegistration earlier = before.registration(registration.id());
      if (!registration.equals(earlier)) {
        trace.log(
            "metadata: node %d is %s in incarnation %d%s"
                .formatted(
                    registration.id(),
                    registration.fenced() ? "fenced" : "up",
                    machine(registration.id())
                        .incarnations()
                        .indexOf(registration.node().incarnation()),
                    registration.leaving() ? ", and leaving" : ""));
      }
      if (earlier == null && registration.id() > initialNodes) {
        trace.cover(Coverage.NODE_ADDED);
      }
    }
    for (TrackedPartition partition : partitions()) {
      if (now.wasDeleted(partition.id().topicId())) {
        trace.cover(Coverage.TOPIC_DELETED);
        partitions.remove(partition.id()).close();
      }
    }
    now.forEachPartition(
        (id, partitionState) -> {
          Topic topic = now.require(id.topicId());
          if (!topic.isInternal()) {
            partitions
                .computeIfAbsent(id, unused -> new TrackedPartition(this, topic, id))
                .onMetadata(topic);
          }
        });
    machines().stream().filter(each -> now.wasRemoved(each.folderId())).forEach(this::remove);
  }

  private void remove(SimulatedMachine machine) {
    trace.cover(Coverage.NODE_REMOVED);
    trace.log("node " + machine.id() + " has been removed");
    removed.add(machine.id());
    raft.leave(machine.id());
    machine.kill();
  }

  @Override
  public void close() {
    trace.close();
  }
}
