package dev.millrace.log;

import static dev.millrace.log.format.StateFiles.FRAME;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.disk.FakeDisk;
import dev.millrace.model.StartupException;
import dev.millrace.record.CompressionCodec;
import java.io.IOException;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** These bytes are on users' disks. A change needs a new version, and must still read them. */
class StoredFormatsTest {
  private static final String CHECKPOINT =
      "9007d9b9000000280000000100000000000000010000000000000044000000000000000200000000"
          + "000000010000018bcfe56800";
  private static final String SNAPSHOT =
      "00c59d280000005c0000000100000001000000000000000100000000000000020000000000000044"
          + "00000000000056780000018bcfe568000000018bcfe5680000000001000000070000000000000000"
          + "0000000000000000343af6ae0000000000000001343af6ae";
  private static final String INDEX_ENTRY =
      "0000000100009c8800000000000000010000000000001234343af6afcc6e7ed3";
  private static final String SEGMENT =
      "0000000000000001000000380000000702343af6ae00000000000000000000000056780000000000"
          + "005678ffffffffffffffffffffffffffff000000010c000000010000";

  private final FakeDisk disk = new FakeDisk(1);
  private final LogFixture fixture = LogFixture.on(disk, LogFixture.KEEP_ALL);

  @Test
  void aFolderIsWrittenWithTheseBytes() throws IOException {
    fixture.append(small(0));
    fixture.await(fixture.log.deleteBefore(1));
    fixture.append(small(1));
    fixture.close();

    assertThat(disk.list(fixture.folder).stream().map(path -> path.getFileName().toString()))
        .containsExactly(
            "00000000000000000001.log", "00000000000000000001.start", "checkpoint", "snapshot");
    assertThat(hexOf("00000000000000000001.log")).isEqualTo(SEGMENT);
    assertThat(hexOf("00000000000000000001.start")).isEmpty();
    assertThat(hexOf("checkpoint")).startsWith(CHECKPOINT + SNAPSHOT);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aFolderWithTheseBytesIsRead(boolean snapshotApart) throws IOException {
    write("00000000000000000001.log", SEGMENT);
    write("00000000000000000001.start", "");
    write("checkpoint", snapshotApart ? CHECKPOINT : CHECKPOINT + SNAPSHOT);
    write("snapshot", snapshotApart ? SNAPSHOT : "");
    fixture.open();

    assertThat(fixture.log.startOffset()).isEqualTo(1);
    assertThat(fixture.log.syncedOffset()).isEqualTo(2);
    assertThat(fixture.log.lastEpoch()).hasValue(7);
    assertThat(fixture.state.offsets()).containsExactly(0L, 1L);
    assertThat(fixture.readFrom(1)).containsExactly(small(1).bytes());
  }

  @Test
  void anIndexIsWrittenWithTheseBytes() throws IOException {
    fixture.append(StoredBatch.of(0, 7, CompressionCodec.NONE, 40_000, 0x1234));
    fixture.append(small(1));
    fixture.flush();

    assertThat(hexOf("00000000000000000000.index")).isEqualTo(INDEX_ENTRY);
  }

  @Test
  void aRestartThatWasBegunIsFinished() throws IOException {
    write("00000000000000000001.log", SEGMENT);
    write("00000000000000000040.restart", "");

    assertThat(fixture.open().log.endOffset()).isEqualTo(40);
    assertThat(disk.list(fixture.folder))
        .containsExactly(fixture.folder.resolve("00000000000000000040.start"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"checkpoint", "snapshot"})
  void aLaterFormatIsRefusedInOneLineAndNothingIsTouched(String name) throws IOException {
    write("00000000000000000001.log", SEGMENT + "ffff");
    write(name, HexFormat.of().formatHex(FRAME.seal(FRAME.begin(4).putInt(8, 2).putInt(0))));

    assertThat(fixture.tryOpen().cause())
        .isInstanceOf(StartupException.class)
        .hasMessageContainingAll(
            fixture.folder.resolve(name).toString(), "format version 2", "later release")
        .hasMessageNotContaining("\n");
    assertThat(hexOf("00000000000000000001.log")).isEqualTo(SEGMENT + "ffff");
  }

  private static StoredBatch small(long offset) {
    return StoredBatch.of(offset, 7, CompressionCodec.NONE, 0, 0x5678);
  }

  private String hexOf(String name) throws IOException {
    return HexFormat.of().formatHex(disk.readAll(fixture.folder.resolve(name)));
  }

  private void write(String name, String hex) throws IOException {
    fixture.overwrite(fixture.folder.resolve(name), 0, HexFormat.of().parseHex(hex));
  }
}
