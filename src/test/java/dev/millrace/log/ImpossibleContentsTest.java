package dev.millrace.log;

import static dev.millrace.log.format.StateFiles.FRAME;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.disk.ChecksummedFrame;
import dev.millrace.disk.FakeDisk;
import dev.millrace.log.format.Checkpoint;
import dev.millrace.log.format.LeaderEpochHistory;
import dev.millrace.log.format.LogSnapshot;
import dev.millrace.log.format.RecoveryPoint;
import dev.millrace.log.format.SegmentInfo;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A file with a valid checksum and impossible contents is ignored, as if damaged. */
class ImpossibleContentsTest {
  private final FakeDisk disk = new FakeDisk(1);
  private final LogFixture fixture = LogFixture.on(disk, LogFixture.KEEP_ALL);

  @BeforeEach
  void writeALog() throws IOException {
    fixture.append(3, 20_000);
    fixture.close();
    disk.delete(fixture.folder.resolve("checkpoint"));
    disk.delete(fixture.folder.resolve("snapshot"));
  }

  @ParameterizedTest
  @CsvSource({"checkpoint,00", "snapshot,7fffffff", "snapshot,0000000000000000", "compacted,00"})
  void aBodyThatLacksFields(String name, String hex) throws IOException {
    byte[] body = HexFormat.of().parseHex(hex);
    assertOpensWhole(name, FRAME.seal(FRAME.begin(body.length).put(body)));
  }

  @ParameterizedTest
  @CsvSource({"-1,0,0,0", "0,-1,0,0", "9,0,8,0", "0,0,0,-1"})
  void anImpossibleCheckpoint(long base, long position, long offset, long start)
      throws IOException {
    var checkpoint = new Checkpoint(new RecoveryPoint(base, position, offset), start, 0);
    assertOpensWhole("checkpoint", checkpoint.encode());
  }

  @ParameterizedTest
  @CsvSource({"-1,3,100,0", "5,3,100,0", "0,3,-1,0", "0,3,100,5"})
  void anImpossibleSegmentOrStateInASnapshot(long base, long end, long size, int stateBytes)
      throws IOException {
    var segment = new SegmentInfo(base, end, size, 0, 0, 0);
    var snapshot =
        new LogSnapshot(
            List.of(segment), LeaderEpochHistory.EMPTY, ByteBuffer.allocate(stateBytes));
    assertOpensWhole("snapshot", snapshot.encode());
  }

  @Test
  void aGapBetweenTheSegmentsOfASnapshot() throws IOException {
    var segments = List.of(new SegmentInfo(0, 1, 100, 0, 0, 0), SegmentInfo.empty(3));
    var snapshot = new LogSnapshot(segments, LeaderEpochHistory.EMPTY, ByteBuffer.allocate(0));
    assertOpensWhole("snapshot", snapshot.encode());
  }

  @Test
  void anIndexEntryBeforeTheStartOfTheFile() throws IOException {
    ByteBuffer entry = ByteBuffer.allocate(32).putInt(1).putInt(-9);
    entry.putInt(28, ChecksummedFrame.checksum(entry.slice(0, 28)));
    assertOpensWhole("00000000000000000000.index", entry.array());
  }

  private void assertOpensWhole(String name, byte[] bytes) throws IOException {
    disk.replace(fixture.folder.resolve(name), bytes);
    fixture.open().assertHoldsAllAppended();
    assertThat(fixture.state.offsets()).containsExactly(0L, 1L, 2L);
  }
}
