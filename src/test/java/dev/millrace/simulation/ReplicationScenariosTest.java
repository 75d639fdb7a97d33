package dev.millrace.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.ControllerClient;
import dev.millrace.metadata.ControllerRequest.CreateTopic;
import dev.millrace.metadata.ControllerRequest.MovePartition;
import dev.millrace.metadata.SettingChange;
import dev.millrace.model.ErrorCode;
import dev.millrace.partition.PartitionRequest.Append;
import dev.millrace.partition.PartitionRequest.WriteMarker;
import dev.millrace.record.Batch;
import dev.millrace.record.BatchBuilder;
import dev.millrace.record.Marker;
import dev.millrace.record.Message;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Chosen stories on the simulated cluster, under the same invariants as the random ones. */
class ReplicationScenariosTest {
  private final Cluster cluster = new Cluster(new Dice(1), 5);

  @AfterEach
  void close() {
    cluster.close();
  }

  @Test
  void retentionStopsAtTheHighWatermark() {
    Ledger ledger = create("min.insync.replicas=3", "retention.ms=500", "segment.ms=100");
    write(ledger, true);
    long committed = ledger.toldEndOffset();
    cluster.machine(3).kill();
    cluster.agenda.runFor(500);
    write(ledger, false);
    cluster.agenda.runFor(5000);

    assertThat(ledger.storedOn(1).startOffset()).isPositive().isLessThanOrEqualTo(committed);
    assertThat(ledger.storedOn(1).endOffset()).isGreaterThan(committed);

    cluster.machine(3).start();
    cluster.agenda.runFor(5000);
    assertThat(ledger.storedOn(1).startOffset()).isGreaterThan(committed);
  }

  @Test
  void aLeaderOnTheMinoritySideAcknowledgesNothing() {
    Ledger ledger = create();
    for (int other = 2; other <= 5; other++) {
      cluster.network.cut(1, other);
      cluster.network.cut(other, 1);
    }
    var writer = new Writer(cluster, ledger, true);
    writer.step();
    cluster.agenda.runFor(10_000);

    assertThat(ledger.storedOn(1).batches()).isNotEmpty();
    assertThat(writer.acknowledged()).isZero();
    assertThat(ledger.placement().leader()).isEqualTo(2);
    write(ledger, true);
    cluster.network.mend();
    requireConvergence();
  }

  @Test
  void aMarkerForAnEarlierLeaderIsRefusedByOneThatKnowsNothingOfItsProducer() {
    Ledger ledger = create();
    int oldEpoch = ledger.placement().leaderEpoch();
    stop(1);
    cluster.agenda.runFor(5000);
    Route route =
        Stream.generate(() -> Route.find(cluster, ledger.id()))
            .limit(100)
            .flatMap(Optional::stream)
            .filter(it -> it.epoch() > oldEpoch)
            .findFirst()
            .orElseThrow();

    List<ErrorCode> refusals = new ArrayList<>();
    var marker = new Marker(7, (short) 0, true, 0, 5);
    route.ask(new WriteMarker(ledger.id(), oldEpoch, marker, 1000), stored -> {}, refusals::add);
    cluster.agenda.runFor(2000);

    assertThat(refusals).containsExactly(ErrorCode.FENCED_LEADER_EPOCH);
    assertThat(ledger.storedOn(route.leader().id()).endOffset()).isZero();
  }

  @Test
  void aReplicaThatLostItsFolderWaitsForOneThatDidNot() throws IOException {
    Ledger ledger = create("min.insync.replicas=3");
    write(ledger, true);
    List.of(3, 2, 1).forEach(this::stop);
    cluster.machine(1).disk().deleteTree(ledger.folder());
    cluster.machine(1).start();
    cluster.agenda.runFor(3000);

    assertThat(ledger.placement().hasLeader()).isFalse();

    cluster.machine(2).start();
    cluster.machine(3).start();
    requireConvergence();
  }

  @Test
  void anIdleFollowerWhoseFlushFailedLeavesTheInSyncSet() {
    Ledger ledger = create();
    cluster.machine(3).failSyncs(true);
    new Writer(cluster, ledger, true).step();
    cluster.agenda.runFor(3000);

    assertThat(ledger.placement().inSync()).containsExactly(1, 2);
  }

  @Test
  void anIdlePartitionMovesThoughItsLeaderHearsOfItLast() {
    Ledger ledger = create();
    Machine asker = cluster.machine(4);
    while (asker.view().controller().orElse(1) == 1) {
      cluster.machine(1).run().freeze();
      cluster.agenda.runFor(1300);
      cluster.machine(1).run().thaw();
    }
    cluster.network.cut(asker.view().controller().orElseThrow(), 1);
    int newcomer = asker.view().controller().orElseThrow() == 5 ? 4 : 5;
    new ControllerClient(asker.run(), asker.frontEnd(), asker.view())
        .ask(new MovePartition(ledger.id(), List.of(1, 2, newcomer)));
    cluster.agenda.runFor(1000);
    cluster.network.mend();
    settle();

    assertThat(ledger.placement().replicas()).containsExactly(1, 2, newcomer);
  }

  @Test
  void aReplicaThatWasMovedAwayAndBackWhileDownBringsBackNoDeletedKey() {
    Ledger ledger =
        create("cleanup.policy=compact", "max.compaction.lag.ms=100", "delete.retention.ms=0");
    writeKey(ledger, new byte[1]);
    stop(3);
    writeKey(ledger, null);
    cluster.ask(new MovePartition(ledger.id(), List.of(1, 2, 4)));
    cluster.agenda.runFor(10_000);
    assertThat(recordsOn(ledger, 1)).isZero();
    assertThat(recordsOn(ledger, 3)).isOne();

    cluster.ask(new MovePartition(ledger.id(), List.of(3, 1, 2)));
    cluster.agenda.runFor(1000);
    cluster.machine(3).start();
    settle();
    assertThat(recordsOn(ledger, 3)).isZero();
  }

  private void writeKey(Ledger ledger, byte[] value) {
    var batch = new BatchBuilder().add(new Message(0, new byte[1], value, List.of())).build();
    Route.find(cluster, ledger.id())
        .orElseThrow()
        .ask(new Append(ledger.id(), -1, batch, true, 1000), stored -> {}, refusal -> {});
    cluster.agenda.runFor(1000);
  }

  private static int recordsOn(Ledger ledger, int node) {
    return ledger.storedOn(node).bytes().values().stream()
        .mapToInt(it -> Batch.of(it).count())
        .sum();
  }

  /** One partition, on nodes 1, 2 and 3. */
  private Ledger create(String... settings) {
    settle();
    List<SettingChange> changes =
        Stream.of(settings)
            .map(setting -> setting.split("=", 2))
            .map(pair -> SettingChange.set(pair[0], pair[1]))
            .toList();
    cluster.ask(new CreateTopic("t", null, null, List.of(List.of(1, 2, 3)), changes, false));
    cluster.agenda.runFor(500);
    return cluster.ledgers().get(0);
  }

  private void write(Ledger ledger, boolean acksAll) {
    var writer = new Writer(cluster, ledger, acksAll);
    for (int step = 0; step < 10; step++) {
      writer.step();
      cluster.agenda.runFor(250);
    }
    assertThat(writer.acknowledged()).isPositive();
  }

  private void stop(int node) {
    cluster.machine(node).stop(() -> {});
    cluster.agenda.runFor(4000);
    assertThat(cluster.machine(node).stoppedCleanly()).isTrue();
  }

  private void settle() {
    cluster.await(Invariant.THE_CLUSTER_SETTLES, 20_000, () -> Ending.unsettled(cluster));
  }

  private void requireConvergence() {
    new Ending(cluster, new Operator(cluster)).check();
  }
}
