package dev.millrace.simulation.workload;

import dev.millrace.disk.DiskFile;
import dev.millrace.disk.FakeDisk;
import dev.millrace.log.format.Checkpoint;
import dev.millrace.log.format.LogFolder;
import dev.millrace.model.PartitionId;
import dev.millrace.record.Batch;
import dev.millrace.simulation.cluster.DataLossModel;
import dev.millrace.simulation.cluster.SeededRandom;
import dev.millrace.simulation.cluster.SimulatedCluster;
import dev.millrace.simulation.cluster.SimulatedLoop;
import dev.millrace.simulation.cluster.SimulatedMachine;
import dev.millrace.simulation.cluster.SimulatedNetwork;
import dev.millrace.simulation.cluster.StoredBatch;
import dev.millrace.simulation.cluster.StoredLog;
import dev.millrace.simulation.cluster.TrackedPartition;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** Injects faults. Each fault ends by itself, but they overlap. */
public final class FaultInjector {
  private final SimulatedCluster cluster;
  private final SeededRandom random;
  private final Set<SimulatedMachine> withFailedSyncs = new LinkedHashSet<>();
  private final Set<PartitionId> corrupted = new HashSet<>();
  private boolean hasEnded;

  public FaultInjector(SimulatedCluster cluster) {
    this.cluster = cluster;
    random = cluster.random;
    cluster.watchDisks(new TimedPowerCuts(cluster, machine -> dieNow(machine, true)));
  }

  public List<Runnable> kinds() {
    return List.of(
        this::degradeNetwork,
        this::split,
        this::cutSomeDirections,
        () -> freeze(anyMachine()),
        () -> stallDisk(anyMachine()),
        () -> die(anyMachine(), SimulatedMachine::kill),
        () -> die(anyMachine(), SimulatedMachine::cutPower),
        () -> several().forEach(each -> dieNow(each, random.percent(70))),
        () -> stop(anyMachine(), () -> {}),
        () -> several().forEach(each -> stop(each, () -> {})),
        () -> whileDown(anyMachine(), SimulatedMachine::replaceWithEmptyDisk),
        () -> whileDown(anyMachine(), this::corrupt),
        this::corruptInAnOutage,
        () -> failSyncs(anyMachine()),
        () -> fillDisk(anyMachine()));
  }

  /** The kinds that interrupt work, and harm no stored record. */
  List<Runnable> interruptions() {
    return List.of(
        this::degradeNetwork,
        this::split,
        () -> stallDisk(anyMachine()),
        () -> die(anyMachine(), SimulatedMachine::kill),
        () -> die(anyMachine(), SimulatedMachine::cutPower),
        () -> several().forEach(each -> dieNow(each, random.percent(50))),
        () -> stop(anyMachine(), () -> {}),
        () -> fillDisk(anyMachine()));
  }

  /** A few kinds of fault and operation under which no acknowledged record may be lost. */
  List<Runnable> drawLossless(SimulatedOperator operator) {
    List<Runnable> disruptions =
        new ArrayList<>(random.some(kindsThatLoseDataOnlyOn(anyMachine()), random.between(2, 6)));
    disruptions.addAll(random.some(operator.kindsThatKeepThreeReplicas(), random.between(0, 2)));
    return disruptions;
  }

  /** Steps the clients, with disruptions in between, and then ends the faults. */
  void runClients(List<Runnable> clients, List<Runnable> disruptions, long durationMs) {
    cluster.raft.setErratic(random.percent(50));
    int disruptionPercent = random.between(2, 6);
    long endMs = cluster.scheduler.nowMs() + durationMs;
    while (cluster.scheduler.nowMs() < endMs) {
      random.some(clients, 2).forEach(Runnable::run);
      cluster.scheduler.runFor(random.between(0, 20));
      if (random.percent(disruptionPercent)) {
        random.pick(disruptions).run();
      }
      cluster.scheduler.runFor(random.between(0, 80));
    }
    cluster.raft.setErratic(false);
    end();
  }

  /** With three replicas, two of which must have each record, these lose nothing. */
  private List<Runnable> kindsThatLoseDataOnlyOn(SimulatedMachine victim) {
    return List.of(
        this::degradeNetwork,
        this::split,
        this::cutSomeDirections,
        () -> freeze(anyMachine()),
        () -> stallDisk(anyMachine()),
        () -> die(anyMachine(), SimulatedMachine::kill),
        () -> several().forEach(each -> dieNow(each, random.percent(70))),
        () -> stop(anyMachine(), () -> {}),
        () -> fillDisk(anyMachine()),
        () -> die(anyMachine(), SimulatedMachine::cutPower),
        () -> whileDown(victim, SimulatedMachine::replaceWithEmptyDisk),
        () -> flipBits(victim),
        () -> failSyncs(victim));
  }

  /**
   * Keeps a node down for longer than tombstones and markers would last if compaction did not wait
   * for it.
   */
  void keepOneDown() {
    SimulatedMachine machine = anyMachine();
    if (cluster.machines().stream().noneMatch(SimulatedMachine::isDown)) {
      machine.kill();
      cluster.scheduler.after(random.between(5000, 9000), () -> cluster.startIfDown(machine));
    }
  }

  /** Repairs what can be repaired, and restarts the nodes that have replicas offline. */
  public void end() {
    hasEnded = true;
    cluster.trace.log("the faults end");
    cluster.watchDisks((machine, operation, path) -> {});
    cluster.network.heal();
    cluster.network.setConditions(SimulatedNetwork.Conditions.HEALTHY);
    for (SimulatedMachine machine : cluster.machines()) {
      machine.haltAfterWrites(0, null);
      machine.failSyncs(false);
      machine.makeRoom();
      machine.loop().thaw();
      machine.loop().resumeWorkers();
      if (withFailedSyncs.contains(machine) && !machine.isDown()) {
        machine.kill();
      }
      restartSoon(machine);
    }
  }

  private SimulatedMachine anyMachine() {
    return random.pick(cluster.machines());
  }

  private List<SimulatedMachine> several() {
    List<SimulatedMachine> all = cluster.machines();
    return random.some(all, random.percent(40) ? all.size() : random.between(2, all.size()));
  }

  private int durationMs() {
    return random.between(10, random.pick(List.of(500, 3000, 3000, 8000)));
  }

  private void degradeNetwork() {
    var conditions =
        new SimulatedNetwork.Conditions(
            random.between(0, 10), random.between(0, 30), random.between(0, 20));
    cluster.trace.log("the network has " + conditions);
    cluster.network.setConditions(conditions);
    cluster.scheduler.after(
        durationMs(), () -> cluster.network.setConditions(SimulatedNetwork.Conditions.HEALTHY));
  }

  private void split() {
    List<SimulatedMachine> all = cluster.machines();
    List<Integer> few =
        random.some(all, random.between(1, Math.max(1, all.size() / 2))).stream()
            .map(SimulatedMachine::id)
            .toList();
    String how = random.pick(List.of("cut off", "cut off", "deaf", "mute"));
    cluster.trace.log("nodes " + few + " are " + how);
    for (SimulatedMachine other : all) {
      for (int node : few.contains(other.id()) ? List.<Integer>of() : few) {
        if (!how.equals("deaf")) {
          cluster.network.cut(node, other.id());
        }
        if (!how.equals("mute")) {
          cluster.network.cut(other.id(), node);
        }
      }
    }
    healLater();
  }

  private void cutSomeDirections() {
    for (int directions = random.between(1, 3); directions > 0; directions--) {
      List<SimulatedMachine> ends = random.some(cluster.allMachines(), 2);
      cluster.trace.log("node " + ends.get(0).id() + " cannot reach " + ends.get(1).id());
      cluster.network.cut(ends.get(0).id(), ends.get(1).id());
    }
    healLater();
  }

  private void healLater() {
    cluster.scheduler.after(
        1000 + durationMs(),
        () -> {
          cluster.trace.log("the network is whole");
          cluster.network.heal();
        });
  }

  private void freeze(SimulatedMachine machine) {
    int durationMs = durationMs();
    cluster.trace.log("node " + machine.id() + " freezes for " + durationMs + " ms");
    machine.loop().freeze();
    cluster.scheduler.after(durationMs, machine.loop()::thaw);
  }

  private void stallDisk(SimulatedMachine machine) {
    int durationMs = random.between(100, 12_000);
    cluster.trace.log("the disk of node " + machine.id() + " stalls for " + durationMs + " ms");
    machine.loop().stallWorkers();
    cluster.scheduler.after(durationMs, machine.loop()::resumeWorkers);
  }

  private void die(SimulatedMachine machine, Consumer<SimulatedMachine> how) {
    Runnable crash =
        () -> {
          how.accept(machine);
          restartSoon(machine);
        };
    if (machine.isDown() || random.percent(50)) {
      crash.run();
    } else {
      machine.haltAfterWrites(random.between(1, 30), crash);
    }
  }

  private void dieNow(SimulatedMachine machine, boolean losesPower) {
    if (losesPower) {
      machine.cutPower();
    } else {
      machine.kill();
    }
    restartSoon(machine);
  }

  private void stop(SimulatedMachine machine, Runnable whileDown) {
    machine.stop(
        () -> {
          if (!hasEnded) {
            whileDown.run();
          }
          restartSoon(machine);
        });
  }

  void whileDown(SimulatedMachine machine, Consumer<SimulatedMachine> harm) {
    if (random.percent(60)) {
      stop(machine, () -> harm.accept(machine));
    } else {
      dieNow(machine, false);
      harm.accept(machine);
    }
  }

  /** A node that has stopped cleanly is trusted most, and with others away it may have to lead. */
  private void corruptInAnOutage() {
    List<SimulatedMachine> stopping = several();
    stop(stopping.get(0), () -> corrupt(stopping.get(0)));
    stopping.stream()
        .skip(1)
        .forEach(
            each -> cluster.scheduler.after(random.delayMs(20, 3000), () -> stop(each, () -> {})));
  }

  private void restartSoon(SimulatedMachine machine) {
    SimulatedLoop ended = machine.loop();
    cluster.scheduler.after(
        hasEnded ? random.between(1, 500) : durationMs(),
        () -> {
          if (machine.loop() == ended) {
            cluster.startIfDown(machine);
          }
        });
  }

  private void failSyncs(SimulatedMachine machine) {
    cluster.trace.log("node " + machine.id() + " cannot sync for a while");
    withFailedSyncs.add(machine);
    machine.failSyncs(true);
    cluster.scheduler.after(random.between(10, 1000), () -> machine.failSyncs(false));
  }

  private void fillDisk(SimulatedMachine machine) {
    machine.fillDisk();
    cluster.scheduler.after(durationMs(), machine::makeRoom);
  }

  /** In flushed records of any of its logs, the coordinators' too, while it runs. */
  private void flipBits(SimulatedMachine machine) {
    FakeDisk disk = machine.disk();
    try {
      if (machine.isDown() || !disk.exists(SimulatedMachine.TOPICS)) {
        return;
      }
      disk.writeBack();
      for (Path topic : disk.list(SimulatedMachine.TOPICS)) {
        for (Path folder : disk.list(topic)) {
          flipBit(machine, new LogFolder(disk, folder));
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void flipBit(SimulatedMachine machine, LogFolder folder) throws IOException {
    StoredLog log = StoredLog.read(machine.disk(), folder.path());
    Checkpoint checkpoint = folder.checkpoints().read().checkpoint();
    long flushed = checkpoint == null ? 0 : checkpoint.recoveryPoint().offset();
    // A batch that no other replica has yet could not be repaired. A retry can put an equal one at
    // the same offset in another leader epoch, which is no copy: truncation removes it.
    Set<StoredBatch> copied = new HashSet<>();
    for (SimulatedMachine other : cluster.machines()) {
      if (other.id() != machine.id()) {
        StoredLog held = StoredLog.read(other.disk(), folder.path());
        held.batches().stream()
            .filter(it -> log.bytes().containsKey(it) && epochOf(it, log) == epochOf(it, held))
            .forEach(copied::add);
      }
    }
    List<StoredBatch> batches =
        log.batches().stream()
            .filter(it -> it.nextOffset() <= flushed && copied.contains(it))
            .toList();
    if (batches.isEmpty() || random.percent(30)) {
      return;
    }
    StoredBatch batch = random.pick(batches);
    ByteBuf bytes = log.bytes().get(batch);
    int at = random.between(Batch.CHECKED_FROM, bytes.readableBytes() - 1);
    cluster.trace.log(
        "node " + machine.id() + " gets a flipped bit in " + folder.path() + " " + batch);
    machine
        .disk()
        .corrupt(
            log.files().get(batch),
            bytes.arrayOffset() + at,
            new byte[] {(byte) (bytes.getByte(at) ^ 1)});
    cluster.partitions().stream()
        .filter(partition -> partition.folder().equals(folder.path()))
        .forEach(partition -> partition.lossModel().onDamaged(batch));
  }

  private static int epochOf(StoredBatch batch, StoredLog log) {
    return Batch.of(log.bytes().get(batch)).leaderEpoch();
  }

  /** Corrupts at most one replica of each partition in a run. */
  private void corrupt(SimulatedMachine machine) {
    if (!machine.replayWal()) {
      return; // Replay would mend some of the corruption.
    }

    for (TrackedPartition partition : cluster.partitions()) {
      StoredLog log = partition.storedOn(machine.id());
      List<StoredBatch> exposed = log.batches().stream().filter(partition::wasExposed).toList();
      if (!exposed.isEmpty() && random.percent(70) && corrupted.add(partition.id())) {
        long missingUpTo;
        try {
          Path segment = log.files().get(random.pick(exposed));
          corrupt(machine, partition, segment);
          missingUpTo =
              machine.disk().exists(segment) ? 0 : nextBaseOffset(machine.disk(), segment);
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
        StoredLog left = partition.storedOn(machine.id());
        List<StoredBatch> lost = log.batches().stream().filter(it -> !left.holds(it)).toList();
        if (!lost.isEmpty()) {
          cluster.trace.log("node " + machine.id() + " cannot read " + partition + " " + lost);
          long resumeOffset = Math.max(missingUpTo, lost.get(lost.size() - 1).nextOffset());
          partition
              .lossModel()
              .onCorruption(new DataLossModel.Corruption(machine.id(), lost, resumeOffset));
        }
      }
    }
  }

  /** The base offset of the segment file after this one, or 0 if there is none. */
  private static long nextBaseOffset(FakeDisk disk, Path segment) throws IOException {
    List<Path> entries =
        disk.exists(segment.getParent()) ? disk.list(segment.getParent()) : List.of();
    return entries.stream()
        .filter(entry -> entry.toString().endsWith(".log") && entry.compareTo(segment) > 0)
        .mapToLong(entry -> Long.parseLong(entry.getFileName().toString().replace(".log", "")))
        .min()
        .orElse(0);
  }

  private void corrupt(SimulatedMachine machine, TrackedPartition partition, Path segment)
      throws IOException {
    FakeDisk disk = machine.disk();
    String how = random.pick(List.of("a flipped bit", "a missing segment", "a missing folder"));
    cluster.trace.log("node " + machine.id() + " gets " + how + " in " + partition);
    switch (how) {
      case "a missing segment" -> disk.delete(segment);
      case "a missing folder" -> {
        disk.deleteTree(partition.folder());
        partition.lossModel().onLoss(machine, 0);
      }
      default -> {
        byte flipped = (byte) (disk.readAll(segment)[Batch.HEADER_BYTES] ^ 1);
        try (DiskFile file = disk.openExisting(segment)) {
          file.write(Batch.HEADER_BYTES, ByteBuffer.wrap(new byte[] {flipped}));
        }
      }
    }
    disk.writeBack();
  }
}
