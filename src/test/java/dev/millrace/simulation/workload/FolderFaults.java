package dev.millrace.simulation.workload;

import dev.millrace.simulation.cluster.DataFolderCopy;
import dev.millrace.simulation.cluster.SimulatedCluster;
import dev.millrace.simulation.cluster.SimulatedMachine;
import dev.millrace.simulation.cluster.StoredLog;
import dev.millrace.simulation.cluster.TrackedPartition;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Empties folders, restores old copies and replaces the disks of nodes that are down. Marks are
 * stored a moment late, so a copy from just before a crash looks like that crash. A fault that
 * takes only records from that moment is left out.
 */
final class FolderFaults {
  private final SimulatedCluster cluster;
  private final TrackedPartition partition;
  private final SoundCopies copies;
  private final Map<SimulatedMachine, List<DataFolderCopy>> backups = new HashMap<>();

  FolderFaults(SimulatedCluster cluster, TrackedPartition partition, SoundCopies copies) {
    this.cluster = cluster;
    this.partition = partition;
    this.copies = copies;
    cluster.machines().forEach(this::takeCopy);
  }

  /** The machine may be running. */
  void takeCopy(SimulatedMachine machine) {
    backups.computeIfAbsent(machine, unused -> new ArrayList<>()).add(machine.copyDataFolder());
  }

  void harmOrSpare(SimulatedMachine machine) {
    List<Consumer<SimulatedMachine>> kinds =
        List.of(
            this::emptyFolder,
            this::restoreFolder,
            this::restoreDataFolder,
            this::replaceDisk,
            this::takeCopy);
    cluster.random.pick(kinds).accept(machine);
  }

  void emptyFolder(SimulatedMachine machine) {
    boolean removes = cluster.random.percent(50);
    replaceFolder(
        machine,
        removes ? "loses the folder of " : "has an empty folder for ",
        StoredLog.NONE,
        () -> {
          try {
            for (Path path :
                removes || !machine.disk().exists(partition.folder())
                    ? List.of(partition.folder())
                    : machine.disk().list(partition.folder())) {
              machine.disk().deleteTree(path);
            }
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
  }

  void restoreFolder(SimulatedMachine machine) {
    DataFolderCopy backup = cluster.random.pick(backups.get(machine));
    replaceFolder(
        machine,
        "gets an old copy of ",
        StoredLog.read(backup.files(), partition.folder()),
        () -> backup.restore(partition.folder(), machine.disk()));
  }

  void restoreDataFolder(SimulatedMachine machine) {
    DataFolderCopy backup = cluster.random.pick(backups.get(machine));
    if (backup.progress().startedFrom() < cluster.raft.committed().markOf(machine.id()).number()) {
      copies.harmNoticeably(machine, () -> machine.restore(backup));
    }
  }

  void replaceDisk(SimulatedMachine machine) {
    copies.harmNoticeably(machine, machine::replaceWithEmptyDisk);
  }

  private void replaceFolder(SimulatedMachine machine, String what, StoredLog left, Runnable how) {
    machine.makeRoom();
    if (!machine.replayWal()) {
      return;
    }
    long marked = machine.copyDataFolder().progress().markOf(partition.id()).offset();
    if (partition.storedOn(machine.id()).batches().stream()
        .anyMatch(batch -> batch.nextOffset() <= marked && batch.nextOffset() > left.endOffset())) {
      cluster.trace.log("node " + machine.id() + " " + what + partition);
      copies.harmNoticeably(machine, how);
      partition.lossModel().onLoss(machine, 0);
    }
  }
}
