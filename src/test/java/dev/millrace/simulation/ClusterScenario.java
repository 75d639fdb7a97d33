package dev.millrace.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.controller.ControllerClient;
import dev.millrace.metadata.controller.ControllerRequest.CreateTopic;
import dev.millrace.metadata.controller.ControllerRequest.ReassignPartition;
import dev.millrace.metadata.settings.SettingChange;
import dev.millrace.simulation.cluster.Invariant;
import dev.millrace.simulation.cluster.SeededRandom;
import dev.millrace.simulation.cluster.SimulatedCluster;
import dev.millrace.simulation.cluster.SimulatedMachine;
import dev.millrace.simulation.cluster.TrackedPartition;
import dev.millrace.simulation.workload.ConvergenceCheck;
import dev.millrace.simulation.workload.IdempotentProducer;
import dev.millrace.simulation.workload.SimulatedOperator;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;

/** Five simulated nodes for a chosen scenario, under the same invariants as the random runs. */
abstract class ClusterScenario {
  final SimulatedCluster cluster = new SimulatedCluster(new SeededRandom(1), 5);

  @AfterEach
  void close() {
    cluster.close();
  }

  /** One partition, on nodes 1, 2 and 3. */
  TrackedPartition create(String... settings) {
    settle();
    List<SettingChange> changes =
        Stream.of(settings)
            .map(setting -> setting.split("=", 2))
            .map(pair -> SettingChange.set(pair[0], pair[1]))
            .toList();
    cluster.callController(
        new CreateTopic("t", null, null, List.of(List.of(1, 2, 3)), changes, false));
    cluster.scheduler.runFor(500);
    return cluster.partitions().get(0);
  }

  void write(TrackedPartition partition, boolean acksAll) {
    var producer = new IdempotentProducer(cluster, partition, acksAll);
    for (int step = 0; step < 10; step++) {
      producer.step();
      cluster.scheduler.runFor(250);
    }
    assertThat(producer.acknowledged()).isPositive();
  }

  /** Through node 4, which is up. */
  void reassign(TrackedPartition partition, List<Integer> replicas) {
    SimulatedMachine caller = cluster.machine(4);
    new ControllerClient(caller.loop(), caller.rpc(), caller.view())
        .call(new ReassignPartition(partition.id(), replicas));
  }

  void stop(int node) {
    cluster.machine(node).stop(() -> {});
    cluster.scheduler.runFor(4000);
    assertThat(cluster.machine(node).stoppedCleanly()).isTrue();
  }

  void settle() {
    cluster.await(Invariant.THE_CLUSTER_SETTLES, 20_000, () -> ConvergenceCheck.unsettled(cluster));
  }

  void requireConvergence() {
    new ConvergenceCheck(cluster, new SimulatedOperator(cluster)).check();
  }
}
