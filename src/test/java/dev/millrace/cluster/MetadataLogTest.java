package dev.millrace.cluster;

import static dev.millrace.cluster.Peers.awaitAgreement;
import static dev.millrace.cluster.Peers.commit;
import static dev.millrace.cluster.Peers.leader;
import static dev.millrace.cluster.Peers.soon;
import static dev.millrace.cluster.Peers.without;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.millrace.config.HostPort;
import dev.millrace.metadata.Entries;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import dev.millrace.testing.Ports;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MetadataLogTest {
  private Peers peers;
  private List<Peer> all;

  @BeforeEach
  void form(@TempDir Path root) throws IOException {
    peers = new Peers(root);
    all = peers.form(3);
  }

  @AfterEach
  void stop() {
    peers.close();
  }

  @Test
  void saysOfEachEntryWhetherItWasAppliedStaleRefusedOrInDoubt() {
    Peer leader = leader(all);
    Peer follower = without(all, leader).get(0);
    byte[] entry = Entries.any(leader.view);
    long before = leader.version();

    assertThat(failureOf(follower, entry)).isEqualTo(ErrorCode.NOT_CONTROLLER);
    assertThat(failureOf(leader, new byte[9 << 20])).isEqualTo(ErrorCode.POLICY_VIOLATION);
    assertThat(leader.cluster.log().append(entry).await()).isTrue();
    assertThat(leader.version()).isEqualTo(before + 1);
    assertThat(leader.cluster.log().append(entry).await()).isFalse();
    assertThat(leader.cluster.log().append(Entries.padded(leader.view, 50_000)).await()).isTrue();
    awaitAgreement(all);
    assertThat(follower.version()).isEqualTo(before + 2);
    assertThat(follower.view.controller()).hasValue(leader.id);

    without(all, leader).parallelStream().forEach(Peer::stop);
    assertThat(failureOf(leader, Entries.any(leader.view)))
        .isIn(ErrorCode.REQUEST_TIMED_OUT, ErrorCode.NOT_CONTROLLER);
    soon().until(() -> leader.view.controller().isEmpty());
    assertThat(leader.version()).isEqualTo(before + 2);
    assertThat(leader.cluster.canSpareThisNode()).isFalse();
    assertThat(leader.cluster.waitingFor().orElseThrow()).contains("no word from nodes");
  }

  @Test
  void theLeadIsHandedOverOrElseElectedAnew() throws IOException {
    Peer first = leader(all);
    first.cluster.handOver();
    assertThat(first.leads()).isFalse();

    Peer second = leader(without(all, first));
    second.stop();
    soon().until(() -> first.cluster.presence().gone().contains(second.id));
    commit(all, Entries::any);

    second.start(all);
    awaitAgreement(all);
    assertThat(first.cluster.presence().alive().get(second.id).node()).isEqualTo(second.info());
  }

  @Test
  @Tag("heavy")
  void aWholeClusterRestartsAtNewAddresses() throws IOException {
    long version = leader(all).version();
    peers.close();
    all.forEach(
        peer -> peer.address = new HostPort("127.0.0." + (peer.id + 1), Ports.freeBlock(5)));
    for (Peer peer : all) {
      peer.start(all);
    }

    commit(all, Entries::any);

    awaitAgreement(all);
    assertThat(all.get(0).version()).isEqualTo(version + 1);
  }

  @Test
  @Tag("heavy")
  void theLogStaysBoundedAndANodeThatMissedItGetsASnapshot() throws IOException {
    Peer absent = without(all, leader(all)).get(0);
    absent.stop();
    for (int i = 0; i < 1100; i++) {
      commit(all, view -> Entries.padded(view, 300));
    }
    Peer leader = leader(all);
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
    commit(all, Entries::any);
    awaitAgreement(all);

    long version = leader.version();
    peers.close();
    for (Peer peer : all) {
      var folderId = peer.folderId;
      assertThat(peer.start(all).folderId).isEqualTo(folderId);
    }
    soon().until(() -> all.stream().allMatch(peer -> peer.version() == version));
  }

  private static ErrorCode failureOf(Peer peer, byte[] entry) {
    return catchThrowableOfType(Refusal.class, peer.cluster.log().append(entry)::await).code();
  }

  private static List<String> names(Peer peer) throws IOException {
    try (Stream<Path> files = Files.walk(peer.folder)) {
      return files.map(file -> file.getFileName().toString()).toList();
    }
  }
}
