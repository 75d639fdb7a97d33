package dev.millrace.simulation;

import dev.millrace.simulation.cluster.SimulatedCluster;
import dev.millrace.simulation.workload.BrokerWorkload;
import dev.millrace.simulation.workload.ReplicationWorkload;
import dev.millrace.simulation.workload.TransactionWorkload;
import java.util.List;

/** What the clients of a run do. The seed decides. */
enum Workload {
  REPLICATION,
  TRANSACTIONS,
  BROKER;

  private static final List<Workload> BY_SEED =
      List.of(REPLICATION, REPLICATION, REPLICATION, REPLICATION, TRANSACTIONS, BROKER);

  static Workload of(long seed) {
    return BY_SEED.get(Math.floorMod(seed, BY_SEED.size()));
  }

  void runOn(SimulatedCluster cluster) {
    switch (this) {
      case REPLICATION -> new ReplicationWorkload(cluster).run();
      case TRANSACTIONS -> new TransactionWorkload(cluster).run();
      case BROKER -> new BrokerWorkload(cluster).run();
    }
  }
}
