package dev.millrace.kafka.group;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.disk.DiskFile;
import dev.millrace.disk.FakeDisk;
import dev.millrace.group.api.GroupRequest;
import dev.millrace.metadata.Topic;
import dev.millrace.testing.TestBroker;
import dev.millrace.testing.Wire;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The coordinator on a disk that fills up, fails and is damaged. */
class CoordinatorFaultsTest {
  private static final Path FOLDER = Path.of("/data");

  private final FakeDisk disk = new FakeDisk(1);
  private final TestBroker broker = new TestBroker(FOLDER).withDisk(disk).withEncodedBus().start();
  private final RawGroup group = new RawGroup(broker);

  @AfterEach
  void stop() {
    disk.makeRoom();
    broker.close();
  }

  @Test
  void onAFullDiskACommitIsRefusedAndNeverSeenWhileMembersAndReadsCarryOn() {
    String memberId = group.stableMember().memberId();
    Function<Long, List<Errors>> commit =
        offset ->
            group.commit(
                group
                    .commitRequest(offset, 0)
                    .setMemberId(memberId)
                    .setGenerationIdOrMemberEpoch(1),
                8);
    assertThat(commit.apply(1L)).containsExactly(Errors.NONE);

    disk.setCapacity(0);
    assertThat(commit.apply(2L)).containsExactly(Errors.COORDINATOR_NOT_AVAILABLE);
    assertThat(group.offsets()).containsExactly(1L);
    assertThat(group.heartbeat(memberId, 1, 4)).isEqualTo(Errors.NONE);

    disk.makeRoom();
    await().until(() -> commit.apply(3L).equals(List.of(Errors.NONE)));
    assertThat(group.offsets()).containsExactly(3L);
  }

  @Test
  void aJoinThatIsWaitingWhenAWriteFailsIsToldToRetry() {
    String memberId = group.stableMember().memberId();
    Wire second = broker.wire();
    Wire.Sent waiting = second.send(group.joinRequest(""), 3);
    await().until(() -> group.heartbeat(memberId, 1, 4) == Errors.REBALANCE_IN_PROGRESS);

    disk.setCapacity(0);
    group.commit(
        group.commitRequest(1, 0).setMemberId(memberId).setGenerationIdOrMemberEpoch(1), 8);

    assertThat(Errors.forCode(second.receive(JoinGroupResponseData.class, waiting).errorCode()))
        .isEqualTo(Errors.COORDINATOR_NOT_AVAILABLE);
  }

  @Test
  void aMemberLargerThanAnyProducedBatchIsStoredAndLoaded() {
    var request = group.joinRequest("");
    request.protocols().find("p").setMetadata(new byte[3 << 20]);
    String memberId = group.wire.call(JoinGroupResponseData.class, request, 3).memberId();

    broker.restart();

    assertThat(group.reconnected(broker).heartbeat(memberId, 1, 4)).isEqualTo(Errors.NONE);
  }

  @Test
  void aLogOfManyChunksLoadsWhole() {
    for (int offset = 1; offset <= 200; offset++) {
      var request = group.commitRequest(offset, 0, 1);
      request
          .topics()
          .get(0)
          .partitions()
          .forEach(each -> each.setCommittedMetadata("x".repeat(4_000)));
      group.commit(request, 8);
    }

    broker.restart();

    assertThat(group.reconnected(broker).offsets()).containsExactly(200L, 200L);
  }

  @Test
  void oneChangedByteCostsNoCommit() throws IOException {
    group.commit(group.commitRequest(1, 0), 8);
    group.commit(group.commitRequest(2, 0), 8);

    damageLastRecord(1);

    assertThat(group.reconnected(broker).offsets()).containsExactly(2L);
  }

  @Test
  void aLostCommitMakesItsGroupWaitRatherThanRewindUntilItsOffsetsAreSetAnew() throws IOException {
    group.commit(group.commitRequest(1, 0), 8);
    group.commit(group.commitRequest(2, 0), 8);

    damageLastRecord(5);

    assertThat(Errors.forCode(group.reconnected(broker).fetchAll().errorCode()))
        .isEqualTo(Errors.COORDINATOR_NOT_AVAILABLE);
    assertThat(group.commit(group.commitRequest(1, 0), 8)).containsExactly(Errors.NONE);
    assertThat(group.offsets()).containsExactly(1L);
    broker.restart();
    assertThat(group.reconnected(broker).offsets()).containsExactly(1L);
  }

  private void damageLastRecord(int bytes) throws IOException {
    broker.stop();
    Path topic =
        disk.list(FOLDER.resolve("topics")).stream()
            .filter(each -> each.toString().contains(Topic.GROUPS))
            .findFirst()
            .orElseThrow();
    Path segment =
        topic.resolve(GroupRequest.partitionOf(group.id) + "/" + "0".repeat(20) + ".log");
    try (DiskFile file = disk.openExisting(segment)) {
      file.write(file.size() - 8, ByteBuffer.wrap("~".repeat(bytes).getBytes(UTF_8)));
    }
    broker.start();
  }
}
