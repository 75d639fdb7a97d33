package dev.millrace.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.disk.FakeDisk.Operation;
import dev.millrace.metadata.controller.ControllerRequest.ElectLeader;
import dev.millrace.metadata.progress.NodeProgress;
import dev.millrace.metadata.progress.ReplicaMark;
import dev.millrace.simulation.cluster.DataFolderCopy;
import dev.millrace.simulation.cluster.SimulatedMachine;
import dev.millrace.simulation.cluster.StoredBatch;
import dev.millrace.simulation.cluster.TrackedPartition;
import dev.millrace.simulation.workload.PartitionConsumer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Emptied folders, old copies and new disks. */
class LostFoldersScenariosTest extends ClusterScenario {
  @Test
  void anEmptiedFolderIsNotTakenForACompleteLog() throws IOException {
    TrackedPartition partition = emptyNode1WhileOnlyNode2HasAll();
    start(1, 3);
    assertThat(partition.partitionState().hasLeader()).isFalse();

    start(2);
    requireConvergence();
    assertThat(partition.partitionState().resumeOffset()).isZero();
  }

  @Test
  void aFollowerKeepsCommittedRecordsThatItsLeaderLacks() throws IOException {
    TrackedPartition partition = emptyNode1WhileOnlyNode2HasAll();
    long committed = partition.exposedEndOffset();
    partition.allowUncleanElection();
    // As if node 1 had never stored a mark.
    NodeProgress progress = NodeProgress.open(cluster.machine(1).disk(), Path.of("/data"));
    progress.update(partition.id(), ReplicaMark.NONE);
    progress.store();
    start(1, 3);
    assertThat(partition.partitionState().hasLeader()).isTrue();

    start(2);

    assertThat(partition.storedOn(2).endOffset()).isEqualTo(committed);
    assertThat(partition.partitionState().isr()).doesNotContain(2);
    assertThat(cluster.trace.lines())
        .anyMatch(line -> line.contains("keeps its committed offsets"));
  }

  @Test
  void afterAnUncleanElectionAFollowerGivesThemUpAndTheirOffsetsStayUnused() throws IOException {
    TrackedPartition partition = emptyNode1WhileOnlyNode2HasAll();
    long committed = partition.exposedEndOffset();
    start(1, 3);
    electUncleanly(partition);
    assertThat(partition.partitionState().leader()).isEqualTo(3);
    long kept = firstSkippedOffset(partition, 3);

    start(2);
    requireConvergence();

    assertThat(kept).isPositive().isLessThan(committed);
    assertThat(partition.storedOn(2).batches())
        .filteredOn(StoredBatch::hasRecords)
        .noneMatch(batch -> batch.offset() >= kept && batch.offset() < committed);
  }

  @Test
  void oldCopiesOfTheWholeIsrWaitForTheReplicaThatFellBehind() {
    TrackedPartition partition = create();
    List<DataFolderCopy> copies =
        List.of(cluster.machine(1).copyDataFolder(), cluster.machine(2).copyDataFolder());
    write(partition, true);
    List.of(3, 2, 1).forEach(this::stop);
    long committed = partition.exposedEndOffset();
    cluster.machine(1).restore(copies.get(0));
    cluster.machine(2).restore(copies.get(1));
    start(1, 2);
    assertThat(partition.partitionState().hasLeader()).isFalse();

    start(3);

    assertThat(partition.partitionState().isr()).hasSize(3);
    assertThat(firstSkippedOffset(partition, 1)).isEqualTo(committed);
  }

  @Test
  void aNewDiskUnderTheOnlyReplicaWaitsAndThenSkipsPastItsOffsetsEachTime() {
    TrackedPartition partition = create();
    reassign(partition, List.of(1));
    cluster.scheduler.runFor(1000);
    for (int disks = 0; disks < 2; disks++) {
      write(partition, true);
      long used = partition.exposedEndOffset();
      cluster.machine(1).kill();
      cluster.machine(1).replaceWithEmptyDisk();
      start(1);
      stop(1);
      start(1);
      assertThat(partition.partitionState().hasLeader()).isFalse();

      electUncleanly(partition);

      assertThat(partition.storedOn(1).endOffset()).isGreaterThan(used + 9_000_000_000L);
    }
  }

  @Test
  void withoutSyncsAReplicaThatDroppedOutIsAwaitedAfterAPowerCut() {
    TrackedPartition partition = create("flush.messages=1000000");
    write(partition, true);
    stop(3);
    List.of(1, 2).forEach(node -> cluster.machine(node).cutPower());
    start(1, 2);
    assertThat(partition.partitionState().hasLeader()).isFalse();

    start(3);
    requireConvergence();
  }

  @Test
  void aLoneSurvivorServesWhatWasCommitted() {
    TrackedPartition partition = create();
    write(partition, true);
    cluster.scheduler.runFor(1000);
    List.of(1, 3, 2).forEach(this::stop);
    start(2);

    List<StoredBatch> read = new ArrayList<>();
    for (int attempt = 0; attempt < 20 && read.isEmpty(); attempt++) {
      new PartitionConsumer(cluster, partition).readAt(0, read::addAll);
      cluster.scheduler.runFor(100);
    }

    assertThat(partition.partitionState().isr()).containsExactly(2);
    assertThat(read).isNotEmpty().containsExactlyElementsOf(partition.storedOn(2).batches());
  }

  @Test
  void aHalfDeletedFolderOfFormat1DoesNotPassForALogThatStartsLater() throws IOException {
    TrackedPartition partition = create("segment.ms=100");
    write(partition, true);
    stop(3);
    reassign(partition, List.of(1, 2));
    cluster.scheduler.runFor(1000);
    List<Path> segments = partition.storedOn(3).files().values().stream().sorted().toList();
    for (Path file : cluster.machine(3).disk().list(partition.folder())) {
      if (!file.equals(segments.get(segments.size() - 1))) {
        cluster.machine(3).disk().delete(file);
      }
    }
    cluster.machine(3).disk().delete(Path.of("/data/progress.0"));
    cluster.machine(3).disk().delete(Path.of("/data/progress.1"));
    reassign(partition, List.of(3, 1, 2));
    cluster.scheduler.runFor(1000);
    assertThat(partition.partitionState().isAdding(3)).isTrue();

    start(3);

    assertThat(partition.storedOn(3).batches()).isEqualTo(partition.storedOn(1).batches());
  }

  @Test
  void aNewDiskThatHasJoinedTheIsrCountsAsCompleteAfterAPowerCut() {
    TrackedPartition partition = create();
    write(partition, true);
    stop(3);
    cluster.machine(3).replaceWithEmptyDisk();
    cluster.machine(3).start();
    while (!partition.partitionState().isr().contains(3)) {
      cluster.scheduler.runFor(1);
    }
    cluster.machines().forEach(SimulatedMachine::cutPower);
    cluster.machine(1).replaceWithEmptyDisk();
    cluster.machine(2).replaceWithEmptyDisk();

    start(1, 2, 3, 4, 5);

    requireConvergence();
    assertThat(partition.partitionState().resumeOffset()).isZero();
  }

  @Test
  void anIdleClusterWritesNothing() {
    write(create(), true);
    cluster.scheduler.runFor(40_000);
    long version = cluster.raft.committed().version();
    List<Path> written = new ArrayList<>();
    cluster.watchDisks(
        (machine, operation, path) -> {
          if (operation == Operation.WRITE || operation == Operation.SYNC) {
            written.add(path);
          }
        });

    cluster.scheduler.runFor(30_000);

    assertThat(written).isEmpty();
    assertThat(cluster.raft.committed().version()).isEqualTo(version);
  }

  private TrackedPartition emptyNode1WhileOnlyNode2HasAll() throws IOException {
    TrackedPartition partition = create();
    write(partition, true);
    stop(3);
    write(partition, true);
    List.of(2, 1).forEach(this::stop);
    for (Path file : cluster.machine(1).disk().list(partition.folder())) {
      cluster.machine(1).disk().delete(file);
    }
    partition.lossModel().onLoss(cluster.machine(1), 0);
    return partition;
  }

  private void start(int... nodes) {
    for (int node : nodes) {
      cluster.machine(node).start();
    }
    cluster.scheduler.runFor(4000);
  }

  /** The call may go through a node that is down. */
  private void electUncleanly(TrackedPartition partition) {
    partition.allowUncleanElection();
    for (int attempt = 0; attempt < 20 && !partition.partitionState().hasLeader(); attempt++) {
      cluster.callController(new ElectLeader(partition.id(), true));
      cluster.scheduler.runFor(500);
    }
  }

  private static long firstSkippedOffset(TrackedPartition partition, int node) {
    return partition.storedOn(node).batches().stream()
        .filter(batch -> !batch.hasRecords())
        .findFirst()
        .orElseThrow()
        .offset();
  }
}
