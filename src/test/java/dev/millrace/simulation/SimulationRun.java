package dev.millrace.simulation;

import dev.millrace.simulation.cluster.Coverage;
import dev.millrace.simulation.cluster.Invariant;
import dev.millrace.simulation.cluster.SeededRandom;
import dev.millrace.simulation.cluster.SimulatedCluster;
import dev.millrace.simulation.cluster.TrackedPartition;
import dev.millrace.simulation.workload.ConvergenceCheck;
import dev.millrace.simulation.workload.FaultInjector;
import dev.millrace.simulation.workload.IdempotentProducer;
import dev.millrace.simulation.workload.PartitionConsumer;
import dev.millrace.simulation.workload.SimulatedOperator;
import dev.millrace.simulation.workload.TransactionWorkload;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * One seed's run: a cluster forms, serves clients through faults, and must then settle. Each seed
 * draws its own few kinds of fault and operation, which reaches rare states sooner than all kinds
 * at once.
 *
 * @param failure null if every invariant held
 */
record SimulationRun(
    long seed, List<String> trace, Map<Coverage, Integer> coverage, Throwable failure) {
  private static final long FAULT_PERIOD_MS = 25_000;
  private static final int SHOWN_LINES = 150;

  static SimulationRun of(long seed) {
    return of(seed, cluster -> {});
  }

  static SimulationRun of(long seed, Consumer<SimulatedCluster> preparation) {
    var random = new SeededRandom(seed);
    try (var cluster = new SimulatedCluster(random, random.pick(List.of(3, 3, 4, 5, 5)))) {
      Throwable failure = null;
      try {
        preparation.accept(cluster);
        simulate(cluster, isOfTransactions(seed));
      } catch (AssertionError | RuntimeException e) {
        failure = e;
      }
      return new SimulationRun(seed, cluster.trace.lines(), cluster.trace.coverage(), failure);
    }
  }

  static boolean isOfTransactions(long seed) {
    return seed % 5 == 4;
  }

  boolean failed() {
    return failure != null;
  }

  /** For a failure: how to replay it, and the end of its trace. */
  String report() {
    List<String> last = trace.subList(Math.max(0, trace.size() - SHOWN_LINES), trace.size());
    return "%s%nFor the whole trace: mvn test -Dquick -Dtest=ClusterSimulationTest -Dseed=%d%n%s"
        .formatted(failure, seed, String.join("\n", last));
  }

  private static void simulate(SimulatedCluster cluster, boolean transacts) {
    SeededRandom random = cluster.random;
    if (random.percent(20)) {
      cluster.network.useWireFormat();
    }
    cluster.await(Invariant.THE_CLUSTER_SETTLES, 10_000, () -> ConvergenceCheck.unsettled(cluster));
    if (transacts) {
      new TransactionWorkload(cluster).run();
      return;
    }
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
          random.pick(clients.computeIfAbsent(partition, it -> clientsOf(cluster, it))).run();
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

  private static List<Runnable> clientsOf(SimulatedCluster cluster, TrackedPartition partition) {
    var reader = new PartitionConsumer(cluster, partition);
    return List.of(
        new IdempotentProducer(cluster, partition, true)::step,
        new IdempotentProducer(cluster, partition, false)::step,
        () -> {
          if (cluster.random.percent(5)) {
            reader.rewind();
          }
          reader.step();
        });
  }
}
