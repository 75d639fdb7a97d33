package dev.millrace.metadata.progress;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.disk.ChecksummedFrame;
import dev.millrace.disk.FakeDisk;
import dev.millrace.metadata.progress.ReplicaMark.Kind;
import dev.millrace.model.PartitionId;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class NodeProgressTest {
  private static final Path FOLDER = Path.of("/");
  private static final PartitionId ID = new PartitionId(new UUID(0, 2), 3);
  private static final ReplicaMark MARK = new ReplicaMark(40, 5, Kind.EXACT);

  private final FakeDisk disk = new FakeDisk(1);

  @Test
  void theseBytesAreOnUsersDisks() throws IOException {
    NodeProgress progress = stored(disk);
    progress.setJournalVersion(6);
    progress.setRaftIndex(7);

    assertThat(HexFormat.of().formatHex(disk.readAll(FOLDER.resolve("progress.0"))))
        .isEqualTo(
            "d9e92a0e"
                + "00000045"
                + "00000001"
                + "0000000000000004"
                + "0000000900000002"
                + "0000000000000006"
                + "0000000000000007"
                + "00000001"
                + "00000000000000000000000000000002"
                + "00000003"
                + "0000000000000028"
                + "00000005"
                + "01");
  }

  @Test
  void eitherCopyIsEnough() throws IOException {
    for (String lost : Set.of("progress.0", "progress.1")) {
      NodeMark reported = stored(disk).mark();
      disk.replace(FOLDER.resolve(lost), new byte[90]);

      assertThat(NodeProgress.open(disk, FOLDER).markOf(ID)).isEqualTo(MARK);
      assertThat(NodeProgress.open(disk, FOLDER).startedFrom()).isEqualTo(reported.number());
    }
  }

  @Test
  void noCrashTakesTheFolderBelowAMarkThatItHasReported() throws IOException {
    for (int seed = 0; seed < 200; seed++) {
      var crashing = new FakeDisk(seed);
      long reported = stored(crashing).mark().number();
      for (int start = 0; start < 3; start++) {
        NodeProgress progress = NodeProgress.open(crashing, FOLDER);
        assertThat(progress.startedFrom()).isGreaterThanOrEqualTo(reported);
        progress.onRegistered(10, NodeMark.NONE, Set.of(ID));
        crashing.haltAfter(1 + (seed >> start) % 12);
        progress.setJournalVersion(start);
        progress.store();
        reported = Math.max(reported, progress.mark().number());
        crashing.kill();
      }
      crashing.crash();

      assertThat(NodeProgress.open(crashing, FOLDER).startedFrom())
          .isGreaterThanOrEqualTo(reported);
    }
  }

  @Test
  void anOldCopyRemembersThatItIsIncomplete() throws IOException {
    var expected = new NodeMark(stored(disk).mark().number() + 1, 0);
    NodeProgress progress = NodeProgress.open(disk, FOLDER);
    progress.onRegistered(1, expected, Set.of(ID));
    progress.store();

    assertThat(progress.mark().number()).isGreaterThan(expected.number());
    assertThat(NodeProgress.open(disk, FOLDER).markOf(ID)).isEqualTo(MARK.as(Kind.INCOMPLETE));
  }

  @Test
  void aLaterVersionIsRefused() throws IOException {
    stored(disk);
    ByteBuffer bytes = ByteBuffer.wrap(disk.readAll(FOLDER.resolve("progress.1"))).putInt(8, 2);
    bytes.putInt(0, ChecksummedFrame.checksum(bytes.duplicate().position(4)));
    disk.replace(FOLDER.resolve("progress.1"), bytes.array());

    assertThatThrownBy(() -> NodeProgress.open(disk, FOLDER))
        .hasMessageContainingAll("progress.1", "later release");
  }

  private static NodeProgress stored(FakeDisk disk) throws IOException {
    NodeProgress progress = NodeProgress.open(disk, FOLDER);
    progress.onRegistered(9, NodeMark.NONE, Set.of(ID));
    progress.update(ID, MARK);
    assertThat(progress.store()).isTrue();
    return progress;
  }
}
