package dev.millrace.simulation.cluster;

import static dev.millrace.simulation.cluster.SimulatedMachine.WAL;

import dev.millrace.disk.FakeDisk;
import dev.millrace.log.format.LogFolder;
import dev.millrace.log.wal.FencedLog;
import dev.millrace.log.wal.WalEntry;
import dev.millrace.log.wal.WalReader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/** Bugs in a node's storage, for {@link SimulatedCluster#plant}. */
public final class PlantedStorageBugs {
  private static final long SYNC_DELAY_MS = 100;

  private PlantedStorageBugs() {}

  /** A group counts as logged once it is written, and its sync follows. */
  public static Consumer<SimulatedMachine> acknowledgingBeforeTheSync() {
    return machine -> {
      SimulatedLoop loop = machine.loop();
      Executor later = sync -> loop.after(SYNC_DELAY_MS, sync);
      machine.disk().deferSyncs(path -> WalReader.isWalFile(path) ? later : Runnable::run);
    };
  }

  /** Every entry finds its fencing token, as if replay did not look for it. */
  public static Consumer<SimulatedMachine> replayingWithoutTheFence() {
    return machine -> {
      FakeDisk disk = machine.disk();
      try {
        for (FencedLog log : logsIn(disk)) {
          for (Path topic : disk.list(SimulatedMachine.TOPICS)) {
            var folder =
                new LogFolder(disk, topic.resolve(String.valueOf(log.partition().index())));
            if (topic.toString().endsWith(log.partition().topicId().toString())
                && disk.exists(folder.path())) {
              folder.createFencingToken(log.token());
            }
          }
        }
      } catch (IOException failing) {
        machine.log("is spared the bug: " + failing.getMessage());
      }
    };
  }

  /** A starting node drops its log from the first damaged segment on, to copy that anew. */
  public static Consumer<SimulatedMachine> cuttingBeforeCopying(SimulatedCluster cluster) {
    return machine -> {
      for (TrackedPartition partition : cluster.partitions()) {
        StoredLog log = partition.storedOn(machine.id());
        long next = log.startOffset();
        for (StoredBatch batch : log.batches()) {
          if (batch.offset() != next) {
            cutFrom(log.files().get(batch), machine);
            break;
          }
          next = batch.nextOffset();
        }
      }
    };
  }

  private static void cutFrom(Path segment, SimulatedMachine machine) {
    try {
      for (Path file : machine.disk().list(segment.getParent())) {
        if (file.compareTo(segment) >= 0) {
          machine.disk().delete(file);
        }
      }
    } catch (IOException failing) {
      machine.log("is spared the bug: " + failing.getMessage());
    }
  }

  private static Set<FencedLog> logsIn(FakeDisk disk) throws IOException {
    Set<FencedLog> logs = new LinkedHashSet<>();
    var reader =
        new WalReader(
            disk,
            new WalReader.Visitor() {
              @Override
              public void entry(Path file, WalEntry entry) {
                logs.add(entry.log());
              }

              @Override
              public void fault(Path file, int position, WalReader.Fault fault, String cause) {}
            });
    for (Path file : disk.exists(WAL) ? disk.list(WAL) : List.<Path>of()) {
      if (WalReader.isWalFile(file)) {
        reader.read(file);
      }
    }
    return logs;
  }
}
