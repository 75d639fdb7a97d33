package dev.millrace.log;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.disk.FakeDisk;
import dev.millrace.model.StartupException;
import dev.millrace.record.Codec;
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
  private final LogRig rig = LogRig.on(disk, LogRig.KEEP_ALL);

  @Test
  void aFolderIsWrittenAsEver() throws IOException {
    rig.append(small(0));
    rig.await(rig.log.deleteBefore(1));
    rig.append(small(1));
    rig.close();

    assertThat(disk.list(rig.folder).stream().map(path -> path.getFileName().toString()))
        .containsExactly(
            "00000000000000000001.log", "00000000000000000001.start", "checkpoint", "snapshot");
    assertThat(hexOf("00000000000000000001.log")).isEqualTo(SEGMENT);
    assertThat(hexOf("00000000000000000001.start")).isEmpty();
    assertThat(hexOf("checkpoint")).startsWith(CHECKPOINT + SNAPSHOT);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aFolderIsReadAsEver(boolean snapshotApart) throws IOException {
    write("00000000000000000001.log", SEGMENT);
    write("00000000000000000001.start", "");
    write("checkpoint", snapshotApart ? CHECKPOINT : CHECKPOINT + SNAPSHOT);
    write("snapshot", snapshotApart ? SNAPSHOT : "");
    rig.open();

    assertThat(rig.log.startOffset()).isEqualTo(1);
    assertThat(rig.log.flushedOffset()).isEqualTo(2);
    assertThat(rig.log.lastEpoch()).hasValue(7);
    assertThat(rig.state.offsets()).containsExactly(0L, 1L);
    assertThat(rig.readFrom(1)).containsExactly(small(1).bytes());
  }

  @Test
  void anIndexIsWrittenAsEver() throws IOException {
    rig.append(Stored.of(0, 7, Codec.NONE, 40_000, 0x1234));
    rig.append(small(1));
    rig.flush();

    assertThat(hexOf("00000000000000000000.index")).isEqualTo(INDEX_ENTRY);
  }

  @Test
  void aRestartThatWasBegunIsFinished() throws IOException {
    write("00000000000000000001.log", SEGMENT);
    write("00000000000000000040.restart", "");

    assertThat(rig.open().log.endOffset()).isEqualTo(40);
    assertThat(disk.list(rig.folder))
        .containsExactly(rig.folder.resolve("00000000000000000040.start"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"checkpoint", "snapshot"})
  void aLaterFormatIsRefusedInOneLineAndNothingIsTouched(String name) throws IOException {
    write("00000000000000000001.log", SEGMENT + "ffff");
    write(name, HexFormat.of().formatHex(Frame.seal(Frame.begin(4).putInt(8, 2).putInt(0))));

    assertThat(rig.tryOpen().cause())
        .isInstanceOf(StartupException.class)
        .hasMessageContainingAll(
            rig.folder.resolve(name).toString(), "format version 2", "later release")
        .hasMessageNotContaining("\n");
    assertThat(hexOf("00000000000000000001.log")).isEqualTo(SEGMENT + "ffff");
  }

  private static Stored small(long offset) {
    return Stored.of(offset, 7, Codec.NONE, 0, 0x5678);
  }

  private String hexOf(String name) throws IOException {
    return HexFormat.of().formatHex(disk.readAll(rig.folder.resolve(name)));
  }

  private void write(String name, String hex) throws IOException {
    rig.overwrite(rig.folder.resolve(name), 0, HexFormat.of().parseHex(hex));
  }
}
