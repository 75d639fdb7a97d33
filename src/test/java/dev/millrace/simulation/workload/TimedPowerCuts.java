package dev.millrace.simulation.workload;

import dev.millrace.disk.FakeDisk.Operation;
import dev.millrace.simulation.cluster.Coverage;
import dev.millrace.simulation.cluster.SimulatedCluster;
import dev.millrace.simulation.cluster.SimulatedMachine;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Cuts the power just as some node is in the midst of rewriting a log, which a cut at a random time
 * would seldom hit. Any set of the other nodes loses power with it.
 */
final class TimedPowerCuts implements SimulatedCluster.DiskWatcher {
  private static final int MOST_WRITES_INTO_THE_WORK = 6;

  /** A kind of work, told by one of its first operations. */
  private record Work(Coverage cut, Operation operation, String suffix) {}

  private static final List<Work> KINDS =
      List.of(
          new Work(Coverage.POWER_CUT_IN_A_FENCE, Operation.DELETE, ".fence"),
          new Work(Coverage.POWER_CUT_IN_A_TRUNCATION, Operation.TRUNCATE, ".log"),
          new Work(Coverage.POWER_CUT_IN_A_COMPACTION, Operation.WRITE, "draft.snapshot"),
          new Work(Coverage.POWER_CUT_IN_A_COMPACTION, Operation.MOVE, "draft"),
          new Work(Coverage.POWER_CUT_IN_RETENTION, Operation.OPEN, ".start"),
          new Work(Coverage.POWER_CUT_IN_RETENTION, Operation.MOVE, ".start"),
          new Work(Coverage.POWER_CUT_IN_A_DELETION, Operation.OPEN, ".restart"),
          new Work(Coverage.POWER_CUT_IN_A_REPLAY, Operation.LIST, "/wal"));

  private final SimulatedCluster cluster;
  private final Consumer<SimulatedMachine> cutPower;
  private final Map<Work, Integer> timesToLetPass = new LinkedHashMap<>();

  /** Each kind of work is cut at most once in a run. */
  TimedPowerCuts(SimulatedCluster cluster, Consumer<SimulatedMachine> cutPower) {
    this.cluster = cluster;
    this.cutPower = cutPower;
    for (Work work : KINDS) {
      if (cluster.random.percent(40)) {
        timesToLetPass.put(work, cluster.random.delayMs(1, 10));
      }
    }
  }

  @Override
  public void onOperation(SimulatedMachine machine, Operation operation, Path path) {
    for (Work work : KINDS) {
      if (work.operation == operation
          && path.toString().endsWith(work.suffix)
          && timesToLetPass.containsKey(work)
          && timesToLetPass.merge(work, -1, Integer::sum) == -1) {
        machine.haltAfterWrites(
            cluster.random.between(1, MOST_WRITES_INTO_THE_WORK), () -> cut(machine, work));
      }
    }
  }

  private void cut(SimulatedMachine halted, Work work) {
    cluster.trace.cover(work.cut);
    cutPower.accept(halted);
    List<SimulatedMachine> others = new ArrayList<>(cluster.machines());
    others.remove(halted);
    int count =
        cluster.random.percent(40) ? others.size() : cluster.random.between(0, others.size());
    cluster.random.some(others, count).forEach(cutPower);
    if (count >= others.size()) {
      cluster.trace.cover(Coverage.POWER_CUT_ON_EVERY_NODE);
    }
  }
}
