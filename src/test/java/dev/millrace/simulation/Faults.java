package dev.millrace.simulation;

import dev.millrace.disk.DiskFile;
import dev.millrace.disk.FakeDisk;
import dev.millrace.model.PartitionId;
import dev.millrace.record.Batch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** What goes wrong. Each fault ends by itself, but they overlap. */
final class Faults {
  private final Cluster cluster;
  private final Dice dice;
  private final Set<Machine> withFailedSyncs = new LinkedHashSet<>();
  private final Set<PartitionId> damaged = new HashSet<>();
  private boolean over;

  Faults(Cluster cluster) {
    this.cluster = cluster;
    dice = cluster.dice;
  }

  List<Runnable> kinds() {
    return List.of(
        this::changeWeather,
        this::split,
        this::cutSomeWays,
        () -> freeze(anyMachine()),
        () -> die(anyMachine(), Machine::kill),
        () -> die(anyMachine(), Machine::cutPower),
        () -> several().forEach(each -> dieNow(each, dice.percent(70))),
        () -> stop(anyMachine(), () -> {}),
        () -> several().forEach(each -> stop(each, () -> {})),
        () -> whileDown(anyMachine(), Machine::wipe),
        () -> whileDown(anyMachine(), this::damage),
        this::damageInAnOutage,
        () -> failSyncs(anyMachine()),
        () -> fillDisk(anyMachine()));
  }

  /** With three replicas, two of which must have each record, these lose nothing. */
  List<Runnable> kindsThatHarmOnly(Machine frail) {
    return List.of(
        this::changeWeather,
        this::split,
        this::cutSomeWays,
        () -> freeze(anyMachine()),
        () -> die(anyMachine(), Machine::kill),
        () -> several().forEach(each -> dieNow(each, each == frail)),
        () -> stop(anyMachine(), () -> {}),
        () -> fillDisk(anyMachine()),
        () -> die(frail, Machine::cutPower),
        () -> whileDown(frail, Machine::wipe),
        () -> failSyncs(frail));
  }

  /** For longer than tombstones and markers would last without it. */
  void keepOneAway() {
    Machine machine = anyMachine();
    if (cluster.machines().stream().noneMatch(Machine::isDown)) {
      machine.kill();
      cluster.agenda.after(dice.between(5000, 9000), () -> cluster.startIfDown(machine));
    }
  }

  /** Mends what can be mended, and restarts the nodes that have replicas offline. */
  void end() {
    over = true;
    cluster.trace.note("the faults end");
    cluster.network.mend();
    cluster.network.setWeather(Network.Weather.FAIR);
    for (Machine machine : cluster.machines()) {
      machine.haltAfterWrites(0, null);
      machine.failSyncs(false);
      machine.makeRoom();
      machine.run().thaw();
      if (withFailedSyncs.contains(machine) && !machine.isDown()) {
        machine.kill();
      }
      restartSoon(machine);
    }
  }

  private Machine anyMachine() {
    return dice.pick(cluster.machines());
  }

  private List<Machine> several() {
    List<Machine> all = cluster.machines();
    return dice.some(all, dice.percent(40) ? all.size() : dice.between(2, 3));
  }

  private int durationMs() {
    return dice.between(10, dice.pick(List.of(500, 3000, 3000, 8000)));
  }

  private void changeWeather() {
    var weather =
        new Network.Weather(dice.between(0, 10), dice.between(0, 30), dice.between(0, 20));
    cluster.trace.note("the network has " + weather);
    cluster.network.setWeather(weather);
    cluster.agenda.after(durationMs(), () -> cluster.network.setWeather(Network.Weather.FAIR));
  }

  private void split() {
    List<Machine> all = cluster.machines();
    List<Integer> few =
        dice.some(all, dice.between(1, Math.max(1, all.size() / 2))).stream()
            .map(Machine::id)
            .toList();
    String how = dice.pick(List.of("cut off", "cut off", "deaf", "mute"));
    cluster.trace.note("nodes " + few + " are " + how);
    for (Machine other : all) {
      for (int node : few.contains(other.id()) ? List.<Integer>of() : few) {
        if (!how.equals("deaf")) {
          cluster.network.cut(node, other.id());
        }
        if (!how.equals("mute")) {
          cluster.network.cut(other.id(), node);
        }
      }
    }
    mendLater();
  }

  private void cutSomeWays() {
    for (int ways = dice.between(1, 3); ways > 0; ways--) {
      List<Machine> ends = dice.some(cluster.everyMachine(), 2);
      cluster.trace.note("node " + ends.get(0).id() + " cannot reach " + ends.get(1).id());
      cluster.network.cut(ends.get(0).id(), ends.get(1).id());
    }
    mendLater();
  }

  private void mendLater() {
    cluster.agenda.after(
        1000 + durationMs(),
        () -> {
          cluster.trace.note("the network is whole");
          cluster.network.mend();
        });
  }

  private void freeze(Machine machine) {
    int durationMs = durationMs();
    cluster.trace.note("node " + machine.id() + " freezes for " + durationMs + " ms");
    machine.run().freeze();
    cluster.agenda.after(durationMs, machine.run()::thaw);
  }

  private void die(Machine machine, Consumer<Machine> how) {
    Runnable fate =
        () -> {
          how.accept(machine);
          restartSoon(machine);
        };
    if (machine.isDown() || dice.percent(50)) {
      fate.run();
    } else {
      machine.haltAfterWrites(dice.between(1, 30), fate);
    }
  }

  private void dieNow(Machine machine, boolean losesPower) {
    if (losesPower) {
      machine.cutPower();
    } else {
      machine.kill();
    }
    restartSoon(machine);
  }

  private void stop(Machine machine, Runnable whileDown) {
    machine.stop(
        () -> {
          if (!over) {
            whileDown.run();
          }
          restartSoon(machine);
        });
  }

  private void whileDown(Machine machine, Consumer<Machine> harm) {
    if (dice.percent(60)) {
      stop(machine, () -> harm.accept(machine));
    } else {
      dieNow(machine, false);
      harm.accept(machine);
    }
  }

  /** A node that has stopped cleanly is trusted most, and with others away it may have to lead. */
  private void damageInAnOutage() {
    List<Machine> stopping = several();
    stop(stopping.get(0), () -> damage(stopping.get(0)));
    stopping.stream()
        .skip(1)
        .forEach(each -> cluster.agenda.after(dice.delayMs(20, 3000), () -> stop(each, () -> {})));
  }

  private void restartSoon(Machine machine) {
    Run ended = machine.run();
    cluster.agenda.after(
        over ? dice.between(1, 500) : durationMs(),
        () -> {
          if (machine.run() == ended) {
            cluster.startIfDown(machine);
          }
        });
  }

  private void failSyncs(Machine machine) {
    cluster.trace.note("node " + machine.id() + " cannot sync for a while");
    withFailedSyncs.add(machine);
    machine.failSyncs(true);
    cluster.agenda.after(dice.between(10, 1000), () -> machine.failSyncs(false));
  }

  private void fillDisk(Machine machine) {
    machine.fillDisk();
    cluster.agenda.after(durationMs(), machine::makeRoom);
  }

  /** Harms one replica, at most, of each partition in a history. */
  private void damage(Machine machine) {

    for (Ledger ledger : cluster.ledgers()) {
      StoredLog log = ledger.storedOn(machine.id());
      List<StoredBatch> told = log.batches().stream().filter(ledger::wasTold).toList();
      if (!told.isEmpty() && dice.percent(70) && damaged.add(ledger.id())) {
        try {
          damage(machine, ledger, log.files().get(dice.pick(told)));
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
        StoredLog left = ledger.storedOn(machine.id());
        List<StoredBatch> lost = log.batches().stream().filter(it -> !left.holds(it)).toList();
        if (!lost.isEmpty()) {
          cluster.trace.note("node " + machine.id() + " cannot read " + ledger + " " + lost);
          ledger.keepers().onDamage(new Keepers.Damage(machine.id(), lost));
        }
      }
    }
  }

  private void damage(Machine machine, Ledger ledger, Path segment) throws IOException {
    FakeDisk disk = machine.disk();
    String how = dice.pick(List.of("a flipped bit", "a missing segment", "a missing folder"));
    cluster.trace.note("node " + machine.id() + " gets " + how + " in " + ledger);
    switch (how) {
      case "a missing segment" -> disk.delete(segment);
      case "a missing folder" -> {
        disk.deleteTree(ledger.folder());
        ledger.keepers().onLoss(machine, 0);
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
