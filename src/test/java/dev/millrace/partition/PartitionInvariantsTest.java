package dev.millrace.partition;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.bus.Address;
import dev.millrace.bus.ManualLoop;
import dev.millrace.bus.RpcEndpoint;
import dev.millrace.disk.FakeDisk;
import dev.millrace.log.LogStores;
import dev.millrace.log.util.InvariantViolation;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataChange.NodeChanged;
import dev.millrace.metadata.MetadataChange.PartitionsChanged;
import dev.millrace.metadata.MetadataChange.TopicCreated;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.NodeInfo;
import dev.millrace.metadata.NodeRegistration;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.PartitionState.LeaderCandidates;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.controller.ControllerRequest.AlterPartition;
import dev.millrace.metadata.progress.NodeProgress;
import dev.millrace.metadata.settings.TopicSettings;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.PartitionId;
import dev.millrace.partition.api.OffsetBounds;
import dev.millrace.partition.api.PartitionRequest;
import dev.millrace.partition.api.PartitionRequest.Append;
import dev.millrace.partition.api.PartitionRequest.AppendResult;
import dev.millrace.partition.follower.ReplicaFetcherManager;
import dev.millrace.partition.leader.IdempotencyKeyQuota;
import dev.millrace.partition.repair.RepairContext;
import dev.millrace.partition.replica.AlterPartitionSender;
import dev.millrace.partition.replica.DiskReserve;
import dev.millrace.partition.replica.FlushScheduler;
import dev.millrace.partition.replica.PartitionMeters;
import dev.millrace.partition.replica.Replica;
import dev.millrace.partition.replica.ReplicaContext;
import dev.millrace.record.BatchBuilder;
import dev.millrace.record.RecordContents;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.vertx.core.Future;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * Breaks each invariant of partition 0 on node 1, which must take that partition offline and leave
 * partition 1 alone. Node 2 is the other replica, and never fetches.
 */
class PartitionInvariantsTest {
  private static final UUID TOPIC = new UUID(1, 1);
  private static final PartitionId BROKEN = new PartitionId(TOPIC, 0);
  private static final PartitionId HEALTHY = new PartitionId(TOPIC, 1);
  private static final String OFFSETS_IN_ORDER =
      "log start offset <= last stable offset <= high watermark <= log end offset";

  private final ManualLoop loop = new ManualLoop();
  private final MetadataView view = new MetadataView();
  private final List<AlterPartition> proposals = new ArrayList<>();
  private ReplicaManager replicas;
  private Replica replica;

  /** Node 1 leads both partitions, alone in the ISR, and partition 0 has 3 committed records. */
  @BeforeEach
  void open() throws IOException {
    var disk = new FakeDisk(1);
    Path folder = Path.of("/data");
    var rpc = new RpcEndpoint(loop, new Address(1, "partitions-0"));
    var meters = new PartitionMeters(new SimpleMeterRegistry());
    var context =
        new ReplicaContext(
            1,
            new UUID(0, 1),
            loop,
            view,
            new DiskReserve(disk, folder, Runnable::run),
            meters,
            new FlushScheduler(loop),
            new AlterPartitionSender(1, view, proposals::add),
            new RepairContext(loop, rpc, view, meters.damage()));
    replicas =
        new ReplicaManager(
            id -> true,
            new TopicFolders(disk, folder),
            NodeProgress.open(disk, folder),
            LogStores.withoutWal(disk, 8, loop),
            context,
            rpc,
            new ReplicaFetcherManager(context, rpc),
            new IdempotencyKeyQuota(1));
    PartitionState state = state(1, 5, 10, 1);
    apply(
        registration(1),
        registration(2),
        new TopicCreated(new Topic(TOPIC, "t", List.of(state, state), TopicSettings.DEFAULTS)));
    replica = replicas.requireLeader(BROKEN, 5).replica();
    for (int i = 0; i < 3; i++) {
      assertThat(append(BROKEN).succeeded()).isTrue();
    }
  }

  @Test
  void aLogStartOffsetPastTheHighWatermark() {
    setState(state(1, 5, 11, 1, 2));
    Future<AppendResult> uncommitted = append(BROKEN);

    replica.log().deleteBefore(4);
    maintain();

    assertOffline(
        OFFSETS_IN_ORDER,
        "log start offset 4, last stable offset 3, high watermark 3, log end offset 4");
    assertThat(uncommitted.cause()).hasMessageContaining(OFFSETS_IN_ORDER);
  }

  @Test
  void aHighWatermarkPastTheLogEndAcknowledgesNothing() {
    replica.advanceHighWatermark(9);

    Future<AppendResult> write = append(BROKEN);

    assertThat(write.cause()).hasMessageContaining(OFFSETS_IN_ORDER);
    assertOffline(
        OFFSETS_IN_ORDER,
        "log start offset 0, last stable offset 9, high watermark 9, log end offset 4");
  }

  @Test
  void aLastStableOffsetPastTheHighWatermark() {
    assertThat(replica.checkOffsets(new OffsetBounds(0, 2, -1))).isFalse();

    assertOffline(
        OFFSETS_IN_ORDER,
        "log start offset 0, last stable offset 3, high watermark 2, log end offset 3");
  }

  @Test
  void aLastStableOffsetBelowTheLogStart() {
    assertThat(replica.checkOffsets(new OffsetBounds(2, 3, 2))).isFalse();

    assertOffline(
        OFFSETS_IN_ORDER,
        "log start offset 2, last stable offset 1, high watermark 3, log end offset 3");
  }

  @Test
  void aLeadersHighWatermarkThatGoesBackEvenIfTheNextWriteWouldHideIt() {
    replica.truncateTo(2);

    Future<AppendResult> write = append(BROKEN);

    assertThat(write.failed()).isTrue();
    assertOffline("a leader's high watermark never goes back", "from 3 to 2");
  }

  @Test
  void aLeaderEpochThatGoesBack() {
    setState(state(1, 4, 11, 1));

    assertOffline("the leader epoch never goes back", "from 5 to 4");
  }

  @Test
  void aPartitionEpochThatGoesBack() {
    setState(state(1, 5, 9, 1));

    assertOffline("the partition epoch never goes back", "from 10 to 9");
  }

  @Test
  void aFollowerWhoseLogEndsBelowItsHighWatermark() {
    setState(state(PartitionState.NO_LEADER, 6, 11));

    replica.trackFollowerWork(replica.log().truncateTo(1));

    assertOffline(
        OFFSETS_IN_ORDER,
        "log start offset 0, last stable offset 3, high watermark 3, log end offset 1");
  }

  @Test
  void aBrokenLeaderAsksToLeaveTheIsrAndDoesNotStopCleanly() {
    setState(state(1, 5, 11, 1, 2));

    replica.advanceHighWatermark(9);
    maintain();

    assertThat(proposals)
        .isNotEmpty()
        .allSatisfy(
            proposal -> {
              assertThat(proposal.partition()).isEqualTo(BROKEN);
              assertThat(proposal.isr()).containsOnlyKeys(2);
            });
    assertThat(replicas.closeAll().result()).isFalse();
  }

  @Test
  void aFollowerMayTruncateCommittedRecordsAndLeadFromThere() {
    setState(state(PartitionState.NO_LEADER, 6, 11));
    replica.trackFollowerWork(replica.truncateTo(1));
    maintain();
    assertThat(replica.bounds()).isEqualTo(new OffsetBounds(0, 1, 0));

    setState(state(1, 7, 12, 1));

    assertThat(append(BROKEN).result().baseOffset()).isEqualTo(1);
  }

  @Test
  void aFollowerMayRestartItsLogPastItsHighWatermark() {
    setState(state(PartitionState.NO_LEADER, 6, 11));

    replica.trackFollowerWork(replica.truncateFullyAndStartAt(50));
    maintain();

    assertThat(replica.isClosed()).isFalse();
    assertThat(replica.bounds()).isEqualTo(new OffsetBounds(50, 50, 0));
  }

  private void assertOffline(String invariant, String values) {
    assertThatThrownBy(() -> replicas.requireLeader(BROKEN, PartitionRequest.ANY_EPOCH))
        .isInstanceOfSatisfying(
            BrokerException.class,
            error -> assertThat(error.code()).isEqualTo(ErrorCode.KAFKA_STORAGE_ERROR))
        .hasMessage("t-0 is offline: Invariant violated: %s (%s)", invariant, values);
    assertThat(replica.log().failure()).isInstanceOf(InvariantViolation.class);
    assertThat(append(HEALTHY).succeeded()).as("a write to the other partition").isTrue();
  }

  private Future<AppendResult> append(PartitionId id) {
    var batch = new BatchBuilder().add(new RecordContents(0, null, new byte[1], List.of())).build();
    Future<AppendResult> result =
        replicas
            .requireLeader(id, PartitionRequest.ANY_EPOCH)
            .append(new Append(id, PartitionRequest.ANY_EPOCH, batch, true, 1000));
    loop.pass(0);
    return result;
  }

  private void maintain() {
    replicas.forEachOpen(partition -> partition.maintain(loop.nowMs(), 1000));
  }

  private void setState(PartitionState state) {
    apply(new PartitionsChanged(TOPIC, Map.of(BROKEN.index(), state)));
  }

  private void apply(MetadataChange... changes) {
    view.publish(view.current().after(List.of(changes)));
    replicas.applyMetadata();
  }

  private static PartitionState state(
      int leader, int leaderEpoch, int partitionEpoch, Integer... isr) {
    var candidates = new LeaderCandidates(List.of(), List.of(), List.of());
    return new PartitionState(
        leader, leaderEpoch, partitionEpoch, List.of(1, 2), List.of(isr), candidates, null);
  }

  private static NodeChanged registration(int node) {
    var id = new UUID(0, node);
    var info =
        new NodeInfo(node, id, id, null, null, Map.of(), null, 1, NodeInfo.PROTOCOL_VERSION, 1);
    return new NodeChanged(new NodeRegistration(info, false, 0, false));
  }
}
