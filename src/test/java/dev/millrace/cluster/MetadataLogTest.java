package dev.millrace.cluster;

import static dev.millrace.cluster.TestPeers.awaitAgreement;
import static dev.millrace.cluster.TestPeers.commit;
import static dev.millrace.cluster.TestPeers.leader;
import static dev.millrace.cluster.TestPeers.soon;
import static dev.millrace.cluster.TestPeers.without;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.millrace.config.HostPort;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataEntries;
import dev.millrace.metadata.store.QuorumStatus;
import dev.millrace.metadata.store.QuorumStatus.Replica;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.testing.Ports;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MetadataLogTest {
  private TestPeers peers;
  private List<TestPeer> all;

  @BeforeEach
  void form(@TempDir Path root) throws IOException {
    peers = new TestPeers(root);
    all = peers.form(3);
  }

  @AfterEach
  void stop() {
    peers.close();
  }

  @Test
  void anAppendIsAppliedStaleRejectedOrOfUnknownOutcome() {
    TestPeer leader = leader(all);
    TestPeer follower = without(all, leader).get(0);
    List<MetadataChange> entry = MetadataEntries.any(leader.view);
    long before = leader.version();

    assertThat(failureOf(follower, entry)).isEqualTo(ErrorCode.NOT_CONTROLLER);
    assertThat(failureOf(leader, MetadataEntries.padded(leader.view, (9 << 20) / 17)))
        .isEqualTo(ErrorCode.POLICY_VIOLATION);
    assertThat(leader.cluster.log().append(entry).await()).isTrue();
    assertThat(leader.version()).isEqualTo(before + 1);
    assertThat(leader.cluster.log().append(entry).await()).isFalse();
    assertThat(leader.cluster.log().append(MetadataEntries.padded(leader.view, 50_000)).await())
        .isTrue();
    awaitAgreement(all);
    assertThat(follower.version()).isEqualTo(before + 2);
    assertThat(follower.view.controller()).hasValue(leader.id);

    without(all, leader).parallelStream().forEach(TestPeer::stop);
    assertThat(failureOf(leader, MetadataEntries.any(leader.view)))
        .isIn(ErrorCode.REQUEST_TIMED_OUT, ErrorCode.NOT_CONTROLLER);
    soon().until(() -> leader.view.controller().isEmpty());
    assertThat(leader.version()).isEqualTo(before + 2);
    assertThat(leader.cluster.canSpareThisNode()).isFalse();
    assertThat(leader.cluster.waitingFor().orElseThrow()).contains("no word from nodes");
  }

  @Test
  void theLeaderDescribesAStoppedFollowerAsBehindSinceItStopped() {
    TestPeer leader = leader(all);
    TestPeer stopped = without(all, leader).get(0);
    Supplier<QuorumStatus> quorum = () -> leader.cluster.log().describeQuorum(0);
    soon().ignoreExceptions().until(() -> lagging(quorum.get()).isEmpty());
    assertThatThrownBy(() -> stopped.cluster.log().describeQuorum(0))
        .hasMessageContaining("not the controller");

    stopped.stop();
    long stoppedMs = System.currentTimeMillis();
    commit(without(all, stopped), MetadataEntries::any);

    soon()
        .untilAsserted(
            () -> {
              QuorumStatus status = quorum.get();
              assertThat(status.leader()).isEqualTo(leader.id);
              assertThat(status.replicas()).hasSize(3).allMatch(Replica::isVoter);
              assertThat(lagging(status)).extracting(Replica::node).containsExactly(stopped.id);
              assertThat(lagging(status).get(0).lastCaughtUpMs()).isBetween(1L, stoppedMs + 100);
            });
  }

  private static List<Replica> lagging(QuorumStatus status) {
    return status.replicas().stream()
        .filter(replica -> replica.logEndOffset() < status.highWatermark())
        .toList();
  }

  @Test
  void leadershipIsTransferredOrElseElected() throws IOException {
    TestPeer first = leader(all);
    first.cluster.transferLeadership();
    assertThat(first.isLeader()).isFalse();

    TestPeer second = leader(without(all, first));
    second.stop();
    soon().until(() -> first.cluster.liveness().gone().contains(second.id));
    commit(all, MetadataEntries::any);

    second.start(all);
    awaitAgreement(all);
    assertThat(first.cluster.liveness().alive().get(second.id).node()).isEqualTo(second.info());
  }

  @Test
  @Tag("heavy")
  void aWholeClusterRestartsAtNewAddresses() throws IOException {
    long version = leader(all).version();
    peers.close();
    all.forEach(
        peer -> peer.address = new HostPort("127.0.0." + (peer.id + 1), Ports.freeBlock(5)));
    for (TestPeer peer : all) {
      peer.start(all);
    }

    commit(all, MetadataEntries::any);

    awaitAgreement(all);
    assertThat(all.get(0).version()).isEqualTo(version + 1);
  }

  @Test
  @Tag("heavy")
  void theLogStaysBoundedAndANodeThatMissedItGetsASnapshot() throws IOException {
    TestPeer absent = without(all, leader(all)).get(0);
    absent.stop();
    for (int i = 0; i < 1100; i++) {
      commit(all, view -> MetadataEntries.padded(view, 300));
    }
    TestPeer leader = leader(all);
    // Snapshots are taken, and old files deleted, behind the commits.
    soon()
        .ignoreException(UncheckedIOException.class)
        .untilAsserted(
            () -> {
              assertThat(names(leader)).noneMatch(name -> name.startsWith("log_0-"));
              assertThat(names(leader))
                  .filteredOn(name -> name.matches("snapshot[._\\d]+"))
                  .hasSize(1);
            });

    absent.start(all);
    awaitAgreement(all);
    commit(all, MetadataEntries::any);
    awaitAgreement(all);

    long version = leader.version();
    peers.close();
    for (TestPeer peer : all) {
      var folderId = peer.folderId;
      assertThat(peer.start(all).folderId).isEqualTo(folderId);
    }
    soon().until(() -> all.stream().allMatch(peer -> peer.version() == version));
  }

  private static ErrorCode failureOf(TestPeer peer, List<MetadataChange> entry) {
    return catchThrowableOfType(BrokerException.class, peer.cluster.log().append(entry)::await)
        .code();
  }

  private static List<String> names(TestPeer peer) throws IOException {
    try (Stream<Path> files = Files.walk(peer.folder)) {
      return files.map(file -> file.getFileName().toString()).toList();
    }
  }
}
