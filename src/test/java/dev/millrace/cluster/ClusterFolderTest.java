package dev.millrace.cluster;

import static dev.millrace.cluster.TestPeers.commit;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.cluster.peer.ClusterIdentity;
import dev.millrace.cluster.peer.Voter;
import dev.millrace.cluster.peer.VoterRuns;
import dev.millrace.disk.RealDisk;
import dev.millrace.metadata.MetadataEntries;
import dev.millrace.metadata.progress.NodeProgress;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each test damages a copy of the folder of a node that ran and stopped. */
class ClusterFolderTest {
  private static Path original;

  @TempDir private Path folder;
  private int renewals;

  @BeforeAll
  static void runANode(@TempDir Path root) throws IOException {
    try (var peers = new TestPeers(root)) {
      TestPeer peer = peers.make(1);
      original = Files.createDirectories(peer.folder);
      MetadataEntries.writeJournal(new RealDisk(), peer.journal(), UUID.randomUUID(), 1);
      peer.start(List.of(peer));
      for (int i = 0; i < 5; i++) {
        commit(List.of(peer), MetadataEntries::any);
      }
    }
  }

  @BeforeEach
  void copy() throws IOException {
    try (Stream<Path> files = Files.walk(original)) {
      for (Path file : files.skip(1).toList()) {
        Files.copy(file, folder.resolve(original.relativize(file)));
      }
    }
  }

  @Test
  void anIntactFolderKeepsItsId() throws IOException {
    assertThat(open(true).clusterIdentity()).isNotNull();
    assertThat(renewals).isZero();
  }

  @ParameterizedTest
  @ValueSource(strings = {"cluster.properties", "raft-meta", "log_.*", "snapshot[._\\d]+"})
  void aLostFileRenewsTheFolderId(String name) throws IOException {
    Files.delete(find(name));
    assertResetOnce();
  }

  @ParameterizedTest
  @CsvSource({
    "cluster.properties, 25",
    "log_.*, 2",
    "log_.*, 30",
    "'snapshot[._\\d]+', 12",
    ".*md5, 3"
  })
  void aFlippedByteRenewsTheFolderId(String name, int position) throws IOException {
    byte[] bytes = Files.readAllBytes(find(name));
    bytes[position] ^= 0x55;
    Files.write(find(name), bytes);
    assertResetOnce();
  }

  @ParameterizedTest
  @CsvSource({"raft-meta, 0", "raft-meta.conf, 0", "log_.*, 0", "log_.*, 150"})
  void aTruncatedFileRenewsTheFolderId(String name, int length) throws IOException {
    Files.write(find(name), Arrays.copyOf(Files.readAllBytes(find(name)), length));
    assertResetOnce();
  }

  @Test
  void anEntryThatAPowerCutToreIsDroppedAndTheIdKept() throws IOException {
    Path segment = find("log_inprogress_.*");
    byte[] intact = Files.readAllBytes(segment);
    byte[] torn = Arrays.copyOf(intact, intact.length + 4096);
    Arrays.fill(torn, intact.length, intact.length + 20, (byte) 60);
    Files.write(segment, torn);

    open(true);

    assertThat(renewals).isZero();
    assertThat(segment).hasBinaryContent(intact);
  }

  @Test
  void theOnlyCopyOfTheMetadataIsNeverSetAside() throws IOException {
    Files.delete(find("raft-meta"));
    assertThatThrownBy(() -> open(false)).hasMessageContainingAll("raft-meta is missing", "backup");
    assertThat(folder.resolve("raft")).exists();
    assertThat(renewals).isZero();
  }

  @Test
  void theFileKeepsItsFormat() throws IOException {
    var founders = List.of(new Voter(1, new UUID(0, 2)), new Voter(2, new UUID(0, 3)));
    var file =
        new ClusterProperties(
            new ClusterIdentity(new UUID(0, 1), founders), OptionalLong.of(7), VoterRuns.NONE);
    String golden =
        """
        format=1
        raft-group=00000000-0000-0000-0000-000000000001
        founders=1_00000000-0000-0000-0000-000000000002,2_00000000-0000-0000-0000-000000000003
        reached-index=7
        checksum=10f92c93
        """;
    assertThat(new String(file.bytes(), UTF_8)).isEqualTo(golden);
    assertThat(ClusterProperties.parse(golden.getBytes(UTF_8), folder)).contains(file);
  }

  @Test
  void runsAreStoredOneListToALine() throws IOException {
    var run = new VoterRuns.Run(new Voter(1, new UUID(0, 2)), new UUID(0, 3), 4);
    var identity = new ClusterIdentity(new UUID(0, 1), List.of(run.voter()));
    var file =
        new ClusterProperties(
            identity, OptionalLong.of(4), new VoterRuns(List.of(run, run), List.of(run)));
    String text = "1_00000000-0000-0000-0000-000000000002:00000000-0000-0000-0000-000000000003:4";

    assertThat(new String(file.bytes(), UTF_8))
        .contains(
            "\nreached-index=4\nown-runs="
                + text
                + ","
                + text
                + "\nseen-runs="
                + text
                + "\nchecksum=");
    assertThat(ClusterProperties.parse(file.bytes(), folder)).contains(file);
  }

  @Test
  void metadataThatIsOlderThanTheDataBesideItIsSetAside() throws IOException {
    NodeProgress progress = NodeProgress.open(new RealDisk(), folder);
    progress.setRaftIndex(progress.raftIndex() + 1);

    assertResetOnce();
  }

  private void assertResetOnce() throws IOException {
    assertThat(open(true).hasJournal()).isFalse();
    assertThat(folder.resolve("raft")).doesNotExist();
    assertThat(folder).isDirectoryContaining("glob:**/raft.damaged-*");
    open(true);
    assertThat(renewals).isOne();
    assertThatThrownBy(() -> ClusterFolder.refuseIfInCluster(new RealDisk(), folder))
        .hasMessageContaining("cannot run alone");
  }

  private ClusterFolder open(boolean hasOthers) throws IOException {
    Path journal = folder.resolve("metadata.journal");
    return ClusterFolder.open(
        new RealDisk(),
        folder,
        journal,
        NodeProgress.open(new RealDisk(), folder),
        hasOthers,
        () -> renewals++);
  }

  private Path find(String name) throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      return files.filter(it -> it.getFileName().toString().matches(name)).findAny().orElseThrow();
    }
  }
}
