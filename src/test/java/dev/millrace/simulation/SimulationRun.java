package dev.millrace.simulation;

import dev.millrace.simulation.cluster.Coverage;
import dev.millrace.simulation.cluster.Invariant;
import dev.millrace.simulation.cluster.SeededRandom;
import dev.millrace.simulation.cluster.SimulatedCluster;
import dev.millrace.simulation.workload.ConvergenceCheck;
import dev.millrace.simulation.workload.DamageWorkload;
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

  private static final int SHOWN_LINES = 150;

  static SimulationRun of(long seed) {
    return of(seed, cluster -> {});
  }

  static SimulationRun of(long seed, Consumer<SimulatedCluster> preparation) {
    return of(seed, List.of(3, 3, 4, 5, 5), preparation, Workload.of(seed)::runOn);
  }

  /** A run of {@link DamageWorkload}, which is much shorter. */
  static SimulationRun ofDamage(long seed, Consumer<SimulatedCluster> preparation) {
    return of(seed, List.of(3), preparation, cluster -> new DamageWorkload(cluster).run());
  }

  private static SimulationRun of(
      long seed,
      List<Integer> sizes,
      Consumer<SimulatedCluster> preparation,
      Consumer<SimulatedCluster> workload) {
    var random = new SeededRandom(seed);
    try (var cluster = new SimulatedCluster(random, random.pick(sizes))) {
      Throwable failure = null;
      try {
        preparation.accept(cluster);
        if (random.percent(20)) {
          cluster.network.useWireFormat();
        }
        cluster.await(
            Invariant.THE_CLUSTER_SETTLES, 10_000, () -> ConvergenceCheck.unsettled(cluster));
        workload.accept(cluster);
      } catch (AssertionError | RuntimeException e) {
        failure = e;
      }
      return new SimulationRun(seed, cluster.trace.lines(), cluster.trace.coverage(), failure);
    }
  }

  boolean failed() {
    return failure != null;
  }

  /** For a failure: how to replay it, and the end of its trace. */
  String report() {
    return report(ClusterSimulationTest.class);
  }

  String report(Class<?> test) {
    List<String> last = trace.subList(Math.max(0, trace.size() - SHOWN_LINES), trace.size());
    return "%s%nFor the whole trace: mvn test -Dquick -Dtest=%s -Dseed=%d%n%s"
        .formatted(failure, test.getSimpleName(), seed, String.join("\n", last));
  }
}
