package dev.millrace.simulation;

import static dev.millrace.simulation.cluster.SimulatedMachine.MOVE_BYTES_PER_SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.partition.api.PartitionRequest.Append;
import dev.millrace.record.BatchBuilder;
import dev.millrace.record.RecordContents;
import dev.millrace.simulation.cluster.LeaderRoute;
import dev.millrace.simulation.cluster.TrackedPartition;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ThrottledMoveTest extends ClusterScenario {
  private static final int STEP_MS = 100;
  private static final int BACKLOG_MS = 3000;

  /** One of these a step is what the throttle allows. */
  private static final int STEP_BYTES = (int) MOVE_BYTES_PER_SECOND * STEP_MS / 1000;

  private TrackedPartition partition;

  @BeforeEach
  void writeABacklog() {
    partition = create();
    for (int ms = 0; ms < BACKLOG_MS; ms += STEP_MS) {
      append(STEP_BYTES);
      cluster.scheduler.runFor(STEP_MS);
    }
  }

  @Test
  void aMoveCopiesAtTheRate() {
    assertThat(moveMs(List.of(1, 2, 4), () -> {})).isBetween(BACKLOG_MS - 200L, BACKLOG_MS + 1000L);
  }

  @Test
  void twoNewReplicasShareTheirLeadersRate() {
    assertThat(moveMs(List.of(1, 4, 5), () -> {}))
        .isBetween(2 * BACKLOG_MS - 400L, 2 * BACKLOG_MS + 1000L);
  }

  @Test
  void aMoveEndsAsSoonThoughProducersWriteFasterThanTheRate() {
    assertThat(moveMs(List.of(1, 2, 4), () -> append(3 * STEP_BYTES)))
        .isLessThan(BACKLOG_MS + 1000L);
  }

  @Test
  void aReplicaThatWritesWaitForIsNotHeldBack() {
    stop(2);
    stop(3);

    assertThat(moveMs(List.of(1, 4), () -> {})).isLessThan(BACKLOG_MS / 2);
  }

  private long moveMs(List<Integer> to, Runnable eachStep) {
    long beganMs = cluster.scheduler.nowMs();
    reassign(partition, to);
    while (!partition.partitionState().replicas().equals(to)) {
      assertThat(cluster.scheduler.nowMs() - beganMs).isLessThan(4L * BACKLOG_MS);
      eachStep.run();
      cluster.scheduler.runFor(STEP_MS);
    }
    return cluster.scheduler.nowMs() - beganMs;
  }

  private void append(int bytes) {
    var batch =
        new BatchBuilder().add(new RecordContents(0, null, new byte[bytes], List.of())).build();
    LeaderRoute.find(cluster, partition.id())
        .orElseThrow()
        .call(new Append(partition.id(), -1, batch, true, 1000), stored -> {}, error -> {});
  }
}
