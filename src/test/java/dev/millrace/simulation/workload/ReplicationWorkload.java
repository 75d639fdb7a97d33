package dev.millrace.simulation.workload;

import dev.millrace.simulation.cluster.SeededRandom;
import dev.millrace.simulation.cluster.SimulatedCluster;
import dev.millrace.simulation.cluster.TrackedPartition;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Producers and consumers that talk to partitions directly, through every kind of fault and
 * operation. Any node may lose data, and {@link DataLossModel} says which losses are excused.
 */
public final class ReplicationWorkload {
  private static final long FAULT_PERIOD_MS = 25_000;

  private final SimulatedCluster cluster;
  private final SeededRandom random;

  public ReplicationWorkload(SimulatedCluster cluster) {
    this.cluster = cluster;
    random = cluster.random;
  }

  public void run() {
    var operator = new SimulatedOperator(cluster);
    var faults = new FaultInjector(cluster);
    operator.createTopic();
    operator.createTopic();
    List<Runnable> disruptions = new ArrayList<>(random.some(faults.kinds(), random.between(2, 7)));
    disruptions.addAll(random.some(operator.kinds(), random.between(0, 4)));
    if (random.percent(5)) {
      disruptions.add(operator.uncleanElection());
    }
    cluster.raft.setErratic(random.percent(70));
    int disruptionPercent = random.between(2, 8);
    Map<TrackedPartition, List<Runnable>> clients = new HashMap<>();
    for (long endMs = cluster.scheduler.nowMs() + FAULT_PERIOD_MS;
        cluster.scheduler.nowMs() < endMs; ) {
      for (TrackedPartition partition : cluster.partitions()) {
        if (random.percent(50)) {
          random.pick(clients.computeIfAbsent(partition, this::clientsOf)).run();
        }
      }
      // So that a fault often finds writes half way.
      cluster.scheduler.runFor(random.between(0, 6));
      if (random.percent(disruptionPercent)) {
        cluster.partitions().forEach(TrackedPartition::checkCorruptionRepaired);
        random.pick(disruptions).run();
      }
      cluster.scheduler.runFor(random.between(0, 100));
    }
    cluster.raft.setErratic(false);
    faults.end();
    new ConvergenceCheck(cluster, operator).check();
  }

  private List<Runnable> clientsOf(TrackedPartition partition) {
    var consumer = new PartitionConsumer(cluster, partition);
    return List.of(
        new IdempotentProducer(cluster, partition, true)::step,
        new IdempotentProducer(cluster, partition, false)::step,
        () -> {
          if (random.percent(5)) {
            consumer.rewind();
          }
          consumer.step();
        });
  }
}
