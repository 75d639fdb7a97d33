package dev.millrace.simulation.workload;

import dev.millrace.disk.DiskFile;
import dev.millrace.disk.FakeDisk;
import dev.millrace.log.format.CheckpointFiles;
import dev.millrace.log.format.LogFolder;
import dev.millrace.record.Batch;
import dev.millrace.simulation.cluster.SeededRandom;
import dev.millrace.simulation.cluster.SimulatedCluster;
import dev.millrace.simulation.cluster.SimulatedMachine;
import dev.millrace.simulation.cluster.StoredBatch;
import dev.millrace.simulation.cluster.StoredLog;
import dev.millrace.simulation.cluster.TrackedPartition;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Damages the stored bytes of one partition. Only those before the checkpoint are harmed: after it,
 * nothing tells damage from a torn tail. No checksum covers a base offset or an epoch, so one is
 * changed only where the neighbouring batches can show it.
 */
final class SegmentFaults {
  private static final int EPOCH_AT = 12;
  private static final int MAX_RECORDS_PER_BATCH = 3;

  private interface Fault {
    void apply(FakeDisk disk, Target target) throws IOException;
  }

  private record Target(
      StoredBatch batch,
      Path file,
      int position,
      ByteBuf bytes,
      boolean isAmidItsEpoch,
      boolean hasSoundNeighbours) {}

  private final SimulatedCluster cluster;
  private final SeededRandom random;
  private final TrackedPartition partition;
  private final SoundCopies copies;
  private final Map<SimulatedMachine, List<StoredBatch>> changedHeaders = new HashMap<>();
  private StoredBatch lastHarmed;

  SegmentFaults(SimulatedCluster cluster, TrackedPartition partition, SoundCopies copies) {
    this.cluster = cluster;
    this.partition = partition;
    this.copies = copies;
    random = cluster.random;
  }

  /** The machine may be running. */
  void flipBit(SimulatedMachine machine) {
    harm(
        machine,
        (disk, target) -> {
          int last = random.pick(List.of(Batch.CHECKED_FROM, target.bytes.readableBytes())) - 1;
          int at = random.percent(15) ? Long.BYTES - 1 : random.between(0, last);
          boolean isEpoch = at >= EPOCH_AT && at < EPOCH_AT + Integer.BYTES;
          if ((isEpoch && !target.isAmidItsEpoch)
              || (at < Long.BYTES && !target.hasSoundNeighbours)) {
            at = Batch.HEADER_BYTES;
          } else if (isEpoch || at < Long.BYTES) {
            changedHeaders.computeIfAbsent(machine, unused -> new ArrayList<>()).add(target.batch);
          }
          int bit = random.between(0, 7);
          log(machine, "bit " + bit + " of byte " + at + " flipped in " + target.batch);
          byte flipped = (byte) (target.bytes.getByte(at) ^ (1 << bit));
          disk.corrupt(target.file, target.position + at, new byte[] {flipped});
        });
  }

  /** The machine may be running. */
  void zeroBatch(SimulatedMachine machine) {
    harm(
        machine,
        (disk, target) -> {
          log(machine, "zeros in place of " + target.batch);
          disk.corrupt(target.file, target.position, new byte[target.bytes.readableBytes()]);
        });
  }

  /** The machine must be down. */
  void shortenOrDeleteSegment(SimulatedMachine machine) {
    harm(
        machine,
        (disk, target) -> {
          if (random.percent(50)) {
            log(machine, "no segment with " + target.batch);
            disk.delete(target.file);
            return;
          }
          log(machine, "a segment that ends in " + target.batch);
          try (DiskFile file = disk.openExisting(target.file)) {
            file.truncate(target.position + random.between(0, Batch.HEADER_BYTES));
          }
        });
  }

  /** The machine must be down. Recovery then reads every batch, and meets all the damage. */
  void loseSnapshots(SimulatedMachine machine) {
    harm(
        machine,
        (disk, target) -> {
          log(machine, "no snapshots");
          CheckpointFiles files = new LogFolder(disk, partition.folder()).checkpoints();
          files.rewind(files.read().checkpoint(), true);
        });
  }

  private void harm(SimulatedMachine machine, Fault fault) {
    // Replay would mend some of the damage.
    if (machine.isDown() && !machine.replayWal()) {
      return;
    }
    copies.harm(
        machine,
        () -> {
          try {
            List<Target> targets = targetsOn(machine);
            if (!targets.isEmpty()) {
              Target target = pick(targets);
              lastHarmed = target.batch;
              fault.apply(machine.disk(), target);
            }
          } catch (IOException failing) {
            log(machine, "no damage: " + failing.getMessage());
          }
        });
  }

  /** Favours the hard cases: the same batch on several replicas, its neighbours, and the last. */
  private Target pick(List<Target> targets) {
    if (lastHarmed != null && random.percent(40)) {
      long offset = random.percent(70) ? lastHarmed.offset() : lastHarmed.nextOffset();
      return targets.stream()
          .filter(each -> each.batch.offset() >= offset)
          .findFirst()
          .orElse(targets.get(0));
    }
    return random.percent(20) ? targets.get(targets.size() - 1) : random.pick(targets);
  }

  private List<Target> targetsOn(SimulatedMachine machine) throws IOException {
    StoredLog log = partition.storedOn(machine.id());
    CheckpointFiles.Saved saved =
        new LogFolder(machine.disk(), partition.folder()).checkpoints().read();
    long flushed = saved.checkpoint() == null ? 0 : saved.checkpoint().recoveryPoint().offset();
    List<Target> targets = new ArrayList<>();
    List<StoredBatch> sound = copies.soundIn(log);
    List<StoredBatch> stillChanged = changedHeaders.getOrDefault(machine, new ArrayList<>());
    stillChanged.removeAll(sound);
    for (StoredBatch batch : sound) {
      if (batch.nextOffset() <= flushed
          && stillChanged.stream().noneMatch(it -> areNeighbours(it, batch))) {
        boolean isAmidSound =
            copies.known().stream()
                .noneMatch(it -> areNeighbours(it, batch) && !sound.contains(it));
        ByteBuf bytes = log.bytes().get(batch);
        targets.add(
            new Target(
                batch,
                log.files().get(batch),
                bytes.arrayOffset(),
                bytes,
                isAmidSound && isAmidItsEpoch(batch, sound, log, flushed),
                isAmidSound));
      }
    }
    return targets;
  }

  /** True at least if no more than one batch lies between them. */
  private static boolean areNeighbours(StoredBatch one, StoredBatch other) {
    return Math.max(one.offset() - other.nextOffset(), other.offset() - one.nextOffset())
        <= MAX_RECORDS_PER_BATCH;
  }

  private static boolean isAmidItsEpoch(
      StoredBatch batch, List<StoredBatch> sound, StoredLog log, long flushed) {
    int index = sound.indexOf(batch);
    if (index == 0 || index == sound.size() - 1) {
      return false;
    }
    StoredBatch next = sound.get(index + 1);
    return next.nextOffset() <= flushed
        && log.files().get(next).equals(log.files().get(batch))
        && Batch.of(log.bytes().get(next)).leaderEpoch()
            == Batch.of(log.bytes().get(sound.get(index - 1))).leaderEpoch();
  }

  private void log(SimulatedMachine machine, String what) {
    cluster.trace.log("node " + machine.id() + " has " + what);
  }
}
