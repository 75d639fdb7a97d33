package dev.millrace.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.bus.Envelope;
import dev.millrace.model.MemoryPayload;
import dev.millrace.partition.api.PartitionRequest.Append;
import dev.millrace.partition.api.PartitionRequest.AppendResult;
import dev.millrace.partition.api.PartitionRequest.Read;
import dev.millrace.partition.api.PartitionRequest.ReadResult;
import dev.millrace.partition.api.ReplicaFetchResponse;
import dev.millrace.partition.api.ReplicaFetchResponse.FetchResult.Records;
import dev.millrace.record.Batch;
import dev.millrace.record.BatchBuilder;
import dev.millrace.record.RecordContents;
import dev.millrace.simulation.cluster.LeaderRoute;
import dev.millrace.simulation.cluster.StoredLog;
import dev.millrace.simulation.cluster.TrackedPartition;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Node 1 leads, and 2 and 3 follow. */
class PipelinedReplicationTest extends ClusterScenario {
  private final List<AppendResult> acknowledged = new ArrayList<>();

  @ParameterizedTest
  @ValueSource(ints = {1, 3})
  void recordsReachEveryReplicaDuringASyncAndAreCommittedOnlyAfterIt(int slowNode) {
    TrackedPartition partition = create();
    cluster.machine(slowNode).loop().stallWorkers();

    for (int i = 0; i < 10; i++) {
      append(partition, 10);
    }
    cluster.scheduler.runFor(2000);

    for (int node = 1; node <= 3; node++) {
      assertThat(partition.storedOn(node).endOffset()).isEqualTo(10);
    }
    assertThat(acknowledged).isEmpty();
    assertThat(readableBytes(partition)).isZero();

    cluster.machine(slowNode).loop().resumeWorkers();
    cluster.scheduler.runFor(2000);
    assertThat(acknowledged).hasSize(10);
    assertThat(readableBytes(partition)).isPositive();
  }

  @Test
  void aFollowerIsSentNoMoreThanAWindowAheadOfItsSyncs() {
    TrackedPartition partition = create();
    cluster.machine(3).loop().stallWorkers();

    for (int i = 0; i < 12; i++) {
      append(partition, 512 << 10);
    }
    cluster.scheduler.runFor(2000);
    assertThat(partition.storedOn(2).endOffset()).isEqualTo(12);
    assertThat(partition.storedOn(3).endOffset()).as("4 MiB").isEqualTo(8);

    cluster.machine(3).loop().resumeWorkers();
    cluster.scheduler.runFor(2000);
    assertThat(acknowledged).hasSize(12);
  }

  @Test
  void aFollowerThatHasEverythingButCannotSyncItStaysOutOfTheIsr() {
    TrackedPartition partition = create();
    cluster.machine(3).loop().stallWorkers();

    append(partition, 10);
    cluster.scheduler.runFor(8000);
    assertThat(acknowledged).hasSize(1);
    assertThat(partition.storedOn(3).endOffset()).isOne();
    int partitionEpoch = partition.partitionState().partitionEpoch();
    cluster.scheduler.runFor(8000);
    assertThat(partition.partitionState().isr()).containsExactly(1, 2);
    assertThat(partition.partitionState().partitionEpoch()).isEqualTo(partitionEpoch);

    cluster.machine(3).loop().resumeWorkers();
    settle();
  }

  @Test
  void aLeaderThatCannotSyncHandsOverUntilItCan() {
    TrackedPartition partition = create();
    cluster.machine(1).loop().stallWorkers();
    append(partition, 10);
    cluster.scheduler.runFor(8000);
    assertThat(partition.partitionState().isr()).containsExactly(2, 3);

    append(partition, 10);
    cluster.scheduler.runFor(8000);
    assertThat(acknowledged).hasSize(1);
    assertThat(partition.partitionState().isr()).containsExactly(2, 3);

    cluster.machine(1).loop().resumeWorkers();
    settle();
  }

  @Test
  void aLeaderThatCannotSyncStaysWhileNothingCouldBeCommittedWithoutIt() {
    TrackedPartition partition = create("min.insync.replicas=3");
    cluster.machine(1).loop().stallWorkers();
    append(partition, 10);
    cluster.scheduler.runFor(10_000);

    cluster.machine(1).loop().resumeWorkers();
    cluster.scheduler.runFor(1000);

    assertThat(acknowledged).hasSize(1);
  }

  @Test
  void aLeaderThatLostATailWhichItsFollowersKeptAppendsInANewEpoch() {
    TrackedPartition partition = create("min.insync.replicas=1");
    write(partition, true);
    long end = partition.storedOn(1).endOffset();
    int oldEpoch = partition.partitionState().leaderEpoch();
    cluster.machine(1).loop().stallWorkers();
    for (int i = 0; i < 5; i++) {
      append(partition, 10_000);
    }
    cluster.scheduler.runFor(1000);
    cluster.machine(2).kill();
    cluster.machine(3).kill();
    cluster.scheduler.runFor(3000);

    // It is back before anyone has missed it.
    cluster.machine(1).disk().loseAllThatIsNotSynced();
    cluster.machine(1).cutPower();
    cluster.machine(1).start();
    cluster.scheduler.runFor(8000);
    assertThat(acknowledged).isEmpty();
    assertThat(partition.partitionState().leader()).isOne();
    assertThat(partition.storedOn(1).endOffset()).isLessThan(end + 5);
    assertThat(epochAt(end + 4, partition.storedOn(2))).isEqualTo(oldEpoch);
    write(partition, true);
    assertThat(epochAt(end + 4, partition.storedOn(1))).isGreaterThan(oldEpoch);

    cluster.machine(2).start();
    cluster.machine(3).start();
    settle();
    assertThat(partition.storedOn(2).bytes()).isEqualTo(partition.storedOn(1).bytes());
    assertThat(partition.storedOn(3).bytes()).isEqualTo(partition.storedOn(1).bytes());
  }

  @Test
  void aLastCandidateThatLostItsLogWaitsForTheReplicaWhoseSyncFailed() throws IOException {
    TrackedPartition partition = create();
    stop(3);
    write(partition, true);
    cluster.machine(2).failSyncs(true);
    append(partition, 10);
    cluster.scheduler.runFor(3000);
    cluster.machine(2).failSyncs(false);
    stop(1);
    cluster.machine(2).kill();
    cluster.machine(1).disk().deleteTree(partition.folder());
    partition.lossModel().onLoss(cluster.machine(1), 0);

    cluster.machine(3).start();
    cluster.machine(1).start();
    cluster.scheduler.runFor(8000);
    assertThat(partition.partitionState().hasLeader()).isFalse();

    cluster.machine(2).start();
    settle();
    assertThat(partition.storedOn(1).endOffset())
        .isGreaterThanOrEqualTo(partition.exposedEndOffset());
  }

  @Test
  void anIdleFollowerIsToldTheHighWatermarkOnce() {
    TrackedPartition partition = create();
    List<Integer> told = new ArrayList<>();
    onRecords(
        (follower, records) -> {
          if (records.highWatermark() == 1) {
            told.add(follower);
          }
        });

    append(partition, 10);
    cluster.scheduler.runFor(10_000);

    assertThat(told).containsExactlyInAnyOrder(2, 3);
  }

  @ParameterizedTest
  @CsvSource({"1, 3", "3, 1"})
  void theLastMessageBeforeASilenceIsMissedWithinASecond(int from, int to) {
    TrackedPartition partition = create();
    cluster.network.cut(from, to);
    append(partition, 10);
    cluster.scheduler.runFor(700);
    assertThat(acknowledged).isEmpty();

    cluster.network.heal();
    cluster.scheduler.runFor(1500);

    assertThat(acknowledged).hasSize(1);
    assertThat(partition.partitionState().isr()).hasSize(3);
  }

  /** The checksum does not cover it, and a follower restarts its log for an earlier batch. */
  @Test
  void aBaseOffsetThatIsZeroedOnItsWayCostsTheFollowerNothing() {
    TrackedPartition partition = create();
    write(partition, true);
    List<Integer> toDamage = new ArrayList<>(List.of(3));
    onRecords(
        (follower, records) -> {
          if (records.batches().size() > 0 && toDamage.remove(follower)) {
            ((MemoryPayload) records.batches()).bytes().setLong(0, 0);
          }
        });

    append(partition, 10);
    cluster.scheduler.runFor(3000);

    assertThat(toDamage).isEmpty();
    assertThat(acknowledged).hasSize(1);
    assertThat(cluster.trace.lines()).noneMatch(line -> line.contains("dropping offsets"));
    assertThat(partition.storedOn(3).bytes()).isEqualTo(partition.storedOn(1).bytes());
  }

  /** Shows the listener all records on the network, with the node that they are for. */
  private void onRecords(BiConsumer<Integer, Records> listener) {
    cluster.network.plant(
        (to, envelope) -> {
          for (Envelope.Message message : envelope.messages()) {
            if (message instanceof Envelope.Call call
                && call.request() instanceof ReplicaFetchResponse response) {
              response.results().stream()
                  .filter(Records.class::isInstance)
                  .forEach(each -> listener.accept(to.node(), (Records) each));
            }
          }
          return envelope;
        });
  }

  /** One record, in a loop turn of its own. */
  private void append(TrackedPartition partition, int bytes) {
    var contents = new RecordContents(0, null, new byte[bytes], List.of());
    var request =
        new Append(partition.id(), -1, new BatchBuilder().add(contents).build(), true, 30_000);
    LeaderRoute.find(cluster, partition.id())
        .orElseThrow()
        .call(request, acknowledged::add, error -> {});
    cluster.scheduler.runFor(10);
  }

  private int readableBytes(TrackedPartition partition) {
    List<ReadResult> results = new ArrayList<>();
    LeaderRoute.find(cluster, partition.id())
        .orElseThrow()
        .call(new Read(partition.id(), -1, 0, 1000, true), results::add, error -> {});
    cluster.scheduler.runFor(10);
    int bytes = results.get(0).payload().size();
    results.get(0).payload().release();
    return bytes;
  }

  private static int epochAt(long offset, StoredLog log) {
    return log.bytes().values().stream()
        .map(Batch::of)
        .filter(batch -> batch.nextOffset() > offset)
        .findFirst()
        .orElseThrow()
        .leaderEpoch();
  }
}
