package dev.millrace.cluster;

import static dev.millrace.cluster.TestPeers.awaitAgreement;
import static dev.millrace.cluster.TestPeers.awaitAllSpare;
import static dev.millrace.cluster.TestPeers.commit;
import static dev.millrace.cluster.TestPeers.leader;
import static dev.millrace.cluster.TestPeers.register;
import static dev.millrace.cluster.TestPeers.soon;
import static dev.millrace.cluster.TestPeers.without;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.disk.RealDisk;
import dev.millrace.metadata.MetadataEntries;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class IdentityTest {
  private TestPeers peers;

  @BeforeEach
  void prepare(@TempDir Path root) {
    peers = new TestPeers(root);
  }

  @AfterEach
  void stop() {
    peers.close();
  }

  @Test
  void aWipedNodeHasNoVoteUntilTheOthersHaveReplacedIt() throws IOException {
    List<TestPeer> all = peers.form(3);
    TestPeer keeper = leader(all);
    TestPeer wiped = without(all, keeper).get(0);
    TestPeer away = without(all, keeper).get(1);
    wiped.stop();
    wiped.wipe();
    away.stop();
    wiped.start(all);

    soon()
        .until(() -> !keeper.isLeader() && keeper.cluster.liveness().alive().containsKey(wiped.id));
    soon().during(Duration.ofSeconds(3)).until(() -> !keeper.isLeader() && wiped.version() == 0);

    away.start(all);
    register(all, wiped);
    awaitAllSpare(all);
    keeper.stop();
    commit(all, MetadataEntries::any);
    awaitAgreement(List.of(wiped, away));
  }

  @Test
  @Tag("heavy")
  void damagedFilesAreSetAsideAndTheNodeRejoinsUnderANewId() throws IOException {
    List<TestPeer> all = peers.form(3);
    TestPeer hurt = without(all, leader(all)).get(0);
    UUID before = hurt.folderId;
    hurt.stop();
    new RealDisk().deleteTree(hurt.folder.resolve("raft"));
    Files.createDirectory(hurt.folder.resolve("raft"));

    hurt.start(all);
    register(all, hurt);

    awaitAllSpare(all);
    awaitAgreement(all);
    assertThat(hurt.folderId).isNotEqualTo(before);
    assertThat(hurt.folder).isDirectoryContaining("glob:**/raft.damaged-*");
  }

  @Test
  void aSingleNodesJournalSeedsAClusterThatOthersJoin() throws IOException {
    List<TestPeer> all = peers.makeAll(3);
    TestPeer seed = all.get(1);
    UUID clusterId = UUID.randomUUID();
    Files.createDirectories(seed.folder);
    MetadataEntries.writeJournal(new RealDisk(), seed.journal(), clusterId, 40);
    for (TestPeer peer : all) {
      peer.start(all);
    }

    assertThat(leader(all)).isSameAs(seed);
    all.forEach(peer -> register(all, peer));
    awaitAllSpare(all);
    seed.stop();
    commit(all, MetadataEntries::any);
    seed.start(all);

    awaitAgreement(all);
    assertThat(all).allMatch(it -> it.version() == 44);
    assertThat(all).allMatch(it -> it.view.current().clusterId().equals(clusterId));
    assertThat(seed.journal()).doesNotExist();
    assertThatThrownBy(() -> ClusterFolder.refuseIfInCluster(new RealDisk(), seed.folder))
        .hasMessageContaining("set cluster.members");
  }

  @Test
  void aNodeIsAddedAndTheLeaderRemoved() throws IOException {
    List<TestPeer> first = peers.form(3);
    TestPeer added = peers.make(4);
    List<TestPeer> all = Stream.concat(first.stream(), Stream.of(added)).toList();
    added.start(all);
    register(first, added);
    awaitAgreement(all);

    TestPeer removed = leader(all);
    commit(all, view -> MetadataEntries.remove(view, removed.info()));
    assertThat(removed.fatal)
        .succeedsWithin(Duration.ofSeconds(40))
        .asString()
        .contains("node " + removed.id + " was removed from the cluster");
    removed.stop();

    List<TestPeer> rest = without(all, removed);
    awaitAllSpare(rest);
    without(rest, added).get(0).stop();
    commit(rest, MetadataEntries::any);
    assertThat(rest).noneMatch(peer -> peer.fatal.isDone());
  }
}
