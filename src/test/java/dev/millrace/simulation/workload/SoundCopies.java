package dev.millrace.simulation.workload;

import dev.millrace.metadata.PartitionState;
import dev.millrace.simulation.cluster.Invariant;
import dev.millrace.simulation.cluster.SimulatedCluster;
import dev.millrace.simulation.cluster.SimulatedMachine;
import dev.millrace.simulation.cluster.StoredBatch;
import dev.millrace.simulation.cluster.StoredLog;
import dev.millrace.simulation.cluster.TrackedPartition;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/**
 * Knows the bytes of each record that was acknowledged or read, and which replicas have them. Only
 * a fault may take a record's last sound copy, and any other must come back on every replica.
 */
final class SoundCopies {
  private final SimulatedCluster cluster;
  private final TrackedPartition partition;
  private final NavigableMap<StoredBatch, ByteBuf> originals =
      new TreeMap<>(
          Comparator.comparingLong(StoredBatch::offset)
              .thenComparingLong(StoredBatch::producer)
              .thenComparingInt(StoredBatch::sequence));

  /** A fault has taken the last sound copy of these. */
  private final Set<StoredBatch> destroyed = new HashSet<>();

  private boolean hasAllBeenNoticeable = true;

  SoundCopies(SimulatedCluster cluster, TrackedPartition partition) {
    this.cluster = cluster;
    this.partition = partition;
  }

  /** Runs a fault that may destroy stored bytes. Every such fault must go through here. */
  void harm(SimulatedMachine machine, Runnable fault) {
    hasAllBeenNoticeable = false;
    harmNoticeably(machine, fault);
  }

  /** For a fault that the node's marks must show, so that no offset may be used again. */
  void harmNoticeably(SimulatedMachine machine, Runnable fault) {
    // Disks fail seldom, so whatever another replica has by then is durable.
    cluster.machines().forEach(each -> each.disk().writeBack());
    requireKept();
    StoredLog before = partition.storedOn(machine.id());
    fault.run();
    machine.disk().writeBack();
    StoredLog after = partition.storedOn(machine.id());
    before
        .bytes()
        .forEach(
            (batch, bytes) -> {
              if (!bytes.equals(after.bytes().get(batch))) {
                partition.lossModel().onDamaged(batch);
              }
            });
    for (StoredBatch batch : withoutCopy(logs())) {
      cluster.trace.log("the last sound copy of " + batch + " is destroyed");
      destroyed.add(batch);
      partition.forget(batch, hasAllBeenNoticeable);
    }
  }

  /** The log's sound copies of the batches that clients know of. */
  List<StoredBatch> soundIn(StoredLog log) {
    return originals.keySet().stream().filter(batch -> isSoundIn(log, batch)).toList();
  }

  Set<StoredBatch> known() {
    return originals.keySet();
  }

  /** Oldest first. */
  List<StoredBatch> surviving() {
    return originals.keySet().stream().filter(batch -> !destroyed.contains(batch)).toList();
  }

  boolean isAnyDestroyed() {
    return !destroyed.isEmpty();
  }

  void requireKept() {
    List<StoredLog> logs = logs();
    // Another replica may have an earlier attempt of the same write, which was never committed.
    PartitionState state = partition.partitionState();
    List<Integer> holders = new ArrayList<>(state.isr());
    holders.addAll(state.candidates().eligible());
    holders.addAll(state.candidates().lastKnownEligible());
    for (int node : holders) {
      StoredLog log = logs.get(node - 1);
      log.bytes()
          .forEach(
              (batch, bytes) -> {
                if (partition.wasExposed(batch)) {
                  originals.putIfAbsent(batch, bytes);
                }
              });
    }
    List<StoredBatch> lost = withoutCopy(logs);
    Invariant.THE_LAST_SOUND_COPY_IS_KEPT.require(
        lost.isEmpty(), () -> partition + " has " + lost + " on no disk");
  }

  /** Empty once every replica has every surviving batch. */
  List<String> unrepaired() {
    List<String> open = new ArrayList<>();
    for (int node : partition.partitionState().replicas()) {
      StoredLog log = partition.storedOn(node);
      surviving().stream()
          .filter(batch -> !isSoundIn(log, batch))
          .findFirst()
          .ifPresent(batch -> open.add("node " + node + " lacks " + batch));
    }
    return open;
  }

  private List<StoredBatch> withoutCopy(List<StoredLog> logs) {
    return surviving().stream()
        .filter(batch -> logs.stream().noneMatch(log -> isSoundIn(log, batch)))
        .toList();
  }

  private boolean isSoundIn(StoredLog log, StoredBatch batch) {
    return originals.get(batch).equals(log.bytes().get(batch));
  }

  private List<StoredLog> logs() {
    return cluster.machines().stream().map(each -> partition.storedOn(each.id())).toList();
  }
}
