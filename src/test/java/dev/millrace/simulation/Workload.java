package dev.millrace.simulation;

import dev.millrace.simulation.cluster.SimulatedCluster;
import dev.millrace.simulation.workload.BrokerWorkload;
import dev.millrace.simulation.workload.ReplicationWorkload;
import dev.millrace.simulation.workload.TransactionWorkload;
import java.util.List;
import java.util.function.Consumer;

/** What the clients of a run do. The seed decides. */
enum Workload {
  REPLICATION(cluster -> new ReplicationWorkload(cluster).run()),
  TRANSACTIONS(cluster -> new TransactionWorkload(cluster).run()),
  BROKER(cluster -> new BrokerWorkload(cluster).run());

  private static final List<Workload> BY_SEED =
      List.of(REPLICATION, REPLICATION, REPLICATION, REPLICATION, TRANSACTIONS, BROKER);

  private final Consumer<SimulatedCluster> body;

  Workload(Consumer<SimulatedCluster> body) {
    this.body = body;
  }

  static Workload of(long seed) {
    return BY_SEED.get(Math.floorMod(seed, BY_SEED.size()));
  }

  void runOn(SimulatedCluster cluster) {
    body.accept(cluster);
  }
}
