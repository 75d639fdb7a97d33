package dev.millrace.simulation.workload;

import dev.millrace.metadata.Metadata;
import dev.millrace.metadata.PartitionState;
import dev.millrace.model.PartitionId;
import dev.millrace.partition.api.PartitionRequest;
import dev.millrace.partition.api.PartitionRequest.ListOffset;
import dev.millrace.partition.api.PartitionRequest.OffsetKind;
import dev.millrace.partition.api.PartitionRequest.OffsetResult;
import dev.millrace.simulation.cluster.Coverage;
import dev.millrace.simulation.cluster.DataLossModel;
import dev.millrace.simulation.cluster.Invariant;
import dev.millrace.simulation.cluster.LeaderRoute;
import dev.millrace.simulation.cluster.SimulatedCluster;
import dev.millrace.simulation.cluster.SimulatedMachine;
import dev.millrace.simulation.cluster.StoredBatch;
import dev.millrace.simulation.cluster.StoredLog;
import dev.millrace.simulation.cluster.TrackedPartition;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Checks what must come true by itself once the faults have stopped. */
public final class ConvergenceCheck {
  private static final long TIMEOUT_MS = 40_000;

  /** By then, whatever was under way when the faults stopped has arrived or timed out. */
  private static final long DRAIN_MS = 10_000;

  private final SimulatedCluster cluster;
  private final SimulatedOperator operator;
  private final long beganMs;
  private final Set<PartitionId> abandoned = new HashSet<>();

  public ConvergenceCheck(SimulatedCluster cluster, SimulatedOperator operator) {
    this.cluster = cluster;
    this.operator = operator;
    beganMs = cluster.scheduler.nowMs();
  }

  public void check() {
    cluster.scheduler.runFor(DRAIN_MS);
    await(Invariant.THE_CLUSTER_SETTLES, () -> unsettled(cluster));
    for (TrackedPartition partition : cluster.partitions()) {
      var producer = new IdempotentProducer(cluster, partition, true);
      retryUntil(producer::step, () -> producer.acknowledged() > 0, partition + " takes no write");
      var consumer = new PartitionConsumer(cluster, partition);
      retryUntil(consumer::step, consumer::isAtEnd, partition + " cannot be read through");
    }
    await(Invariant.REPLICAS_CONVERGE, this::differences);
    for (TrackedPartition partition : cluster.partitions()) {
      partition.checkCorruptionRepaired();
      partition.partitionState().replicas().forEach(partition::requireHeldBy);
      requireInOrder(partition);
    }
  }

  /**
   * Empty if all nodes are up, all replicas in sync, preferred leaders lead and no reassignment is
   * under way.
   */
  public static List<String> unsettled(SimulatedCluster cluster) {
    Metadata metadata = cluster.raft.committed();
    List<String> open = new ArrayList<>();
    for (SimulatedMachine machine : cluster.machines()) {
      if (machine.isDown()
          || !metadata.isUp(machine.id())
          || metadata.registration(machine.id()).leaving()
          || machine.view().current().version() < metadata.version()) {
        open.add("node " + machine.id() + " is down, behind or leaving");
      }
    }
    metadata.forEachPartition(
        (id, partitionState) -> {
          if (partitionState.reassignment() != null
              || partitionState.leader() != partitionState.replicas().get(0)
              || partitionState.isr().size() < partitionState.replicas().size()) {
            String name = metadata.require(id.topicId()).name() + "-" + id.index();
            open.add(name + " " + TrackedPartition.describe(partitionState));
          }
        });
    return open;
  }

  private void await(Invariant invariant, Supplier<List<String>> awaited) {
    cluster.await(
        invariant,
        TIMEOUT_MS,
        () -> {
          operator.giveUpOnLostRecords();
          cluster.partitions().forEach(this::deleteUnrecoverableRecords);
          return awaited.get();
        });
  }

  private void retryUntil(Runnable step, BooleanSupplier isDone, String problem) {
    await(Invariant.THE_CLUSTER_SETTLES, SimulatedCluster.retrying(step, isDone, problem));
  }

  /** Where no replica has what one cannot read, an operator deletes past it. */
  private void deleteUnrecoverableRecords(TrackedPartition partition) {
    partition.checkCorruptionRepaired();
    DataLossModel.Corruption corruption = partition.lossModel().corruption();
    PartitionState partitionState = partition.partitionState();
    if (corruption == null
        || cluster.scheduler.nowMs() - beganMs < 2 * DRAIN_MS
        || partitionState.replicas().stream()
            .map(partition::storedOn)
            .anyMatch(corruption::isAbsentFrom)) {
      return;
    }
    if (abandoned.add(partition.id())) {
      cluster.trace.cover(Coverage.EXCUSED_AS_THE_ONLY_COPY_WAS_CORRUPT);
      operator.setMinIsr(partition, 1);
    }
    deleteUpTo(partition, corruption.resumeOffset());
  }

  /** Stops at the end of the log: a crash may have taken the unflushed end of a corrupt range. */
  private void deleteUpTo(TrackedPartition partition, long offset) {
    var latest = new ListOffset(partition.id(), PartitionRequest.ANY_EPOCH, OffsetKind.LATEST, 0);
    Consumer<OffsetResult> delete =
        end ->
            operator.deleteBefore(partition, Math.min(offset, ((OffsetResult.Found) end).offset()));
    LeaderRoute.find(cluster, partition.id())
        .ifPresent(route -> route.call(latest, delete, code -> {}));
  }

  private List<String> differences() {
    List<String> open = unsettled(cluster);
    for (TrackedPartition partition :
        open.isEmpty() ? cluster.partitions() : List.<TrackedPartition>of()) {
      StoredLog leaderLog = partition.storedOn(partition.partitionState().leader());
      for (SimulatedMachine machine : cluster.machines()) {
        if (partition.partitionState().replicas().contains(machine.id())) {
          if (!isCopy(partition, machine.id(), leaderLog)) {
            open.add(partition + " on node " + machine.id() + " differs from its leader's");
          }
        } else if (!partition.storedOn(machine.id()).batches().isEmpty()) {
          open.add(partition + " has left records behind on node " + machine.id());
        }
      }
    }
    return open;
  }

  /** A follower may have deleted more, as an earlier leader. */
  private static boolean isCopy(TrackedPartition partition, int node, StoredLog leaderLog) {
    StoredLog log = partition.storedOn(node);
    Map<StoredBatch, ByteBuf> expected = new HashMap<>(leaderLog.bytes());
    expected.keySet().removeIf(batch -> batch.nextOffset() <= log.startOffset());
    return log.startOffset() >= leaderLog.startOffset() && log.bytes().equals(expected);
  }

  private static void requireInOrder(TrackedPartition partition) {
    StoredLog log = partition.storedOn(partition.partitionState().leader());
    Invariant.REPLICAS_CONVERGE.require(log.isWhole(), () -> partition + " has a gap");
    Map<Long, StoredBatch> latest = new HashMap<>();
    for (StoredBatch batch : log.batches()) {
      StoredBatch before = latest.put(batch.producer(), batch);
      Invariant.NOTHING_IS_STORED_TWICE_OR_OUT_OF_ORDER.require(
          before == null || !batch.hasRecords() || before.nextSequence() == batch.sequence(),
          () -> partition + " has " + batch + " after " + before);
    }
  }
}
