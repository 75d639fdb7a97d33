package dev.millrace.log;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.disk.FakeDisk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A file whose checksum is right and whose contents cannot be is passed over, as if damaged. */
class SealedNonsenseTest {
  private final FakeDisk disk = new FakeDisk(1);
  private final LogRig rig = LogRig.on(disk, LogRig.KEEP_ALL);

  @BeforeEach
  void writeALog() throws IOException {
    rig.append(3, 20_000);
    rig.close();
    disk.delete(rig.folder.resolve("checkpoint"));
    disk.delete(rig.folder.resolve("snapshot"));
  }

  @ParameterizedTest
  @CsvSource({"checkpoint,00", "snapshot,7fffffff", "snapshot,0000000000000000", "compacted,00"})
  void aBodyThatLacksFields(String name, String hex) throws IOException {
    byte[] body = HexFormat.of().parseHex(hex);
    assertOpensWhole(name, Frame.seal(Frame.begin(body.length).put(body)));
  }

  @ParameterizedTest
  @CsvSource({"-1,0,0,0", "0,-1,0,0", "9,0,8,0", "0,0,0,-1"})
  void anImpossibleCheckpoint(long base, long position, long offset, long start)
      throws IOException {
    var checkpoint = new Checkpoint(new FlushPoint(base, position, offset), start, 0);
    assertOpensWhole("checkpoint", checkpoint.encode());
  }

  @ParameterizedTest
  @CsvSource({"-1,3,100,0", "5,3,100,0", "0,3,-1,0", "0,3,100,5"})
  void anImpossibleSegmentOrStateInASnapshot(long base, long end, long size, int stateBytes)
      throws IOException {
    var segment = new SegmentInfo(base, end, size, 0, 0, 0);
    var snapshot =
        new Snapshot(List.of(segment), EpochHistory.EMPTY, ByteBuffer.allocate(stateBytes));
    assertOpensWhole("snapshot", snapshot.encode());
  }

  @Test
  void anIndexEntryBeforeTheStartOfTheFile() throws IOException {
    ByteBuffer entry = ByteBuffer.allocate(32).putInt(1).putInt(-9);
    entry.putInt(28, Frame.checksum(entry.slice(0, 28)));
    assertOpensWhole("00000000000000000000.index", entry.array());
  }

  private void assertOpensWhole(String name, byte[] bytes) throws IOException {
    disk.replace(rig.folder.resolve(name), bytes);
    rig.open().assertHoldsAllAppended();
    assertThat(rig.state.offsets()).containsExactly(0L, 1L, 2L);
  }
}
