package dev.millrace.log;

import static dev.millrace.log.format.StateFiles.FRAME;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.disk.Disk;
import dev.millrace.disk.FakeDisk;
import dev.millrace.disk.RealDisk;
import dev.millrace.log.compaction.CompactionLimits;
import dev.millrace.log.compaction.CompactionSettings;
import dev.millrace.model.StartupException;
import dev.millrace.record.CompressionCodec;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Offsets 0 to 2 are flushed, and each of 3 to 9 has a group of its own in one file. */
class WalReplayTest {
  private static final int BLOCK = Disk.DIRECT_ALIGNMENT;
  private final FakeDisk disk = new FakeDisk(1);
  private LogFixture fixture;
  private Path walFile;

  @BeforeEach
  void write() throws IOException {
    fixture = LogFixture.withWal(disk, Path.of("/data/logs/events-0"));
    walFile = fixture.walFiles().get(0);
    fixture.appendSynced(7);
  }

  @Test
  void aCrashAtAnyStepOfAReplayLosesNothing() throws IOException {
    for (int operations = 0; ; operations++) {
      cutPower();
      disk.haltAfter(operations);
      if (fixture.tryOpen().succeeded()) {
        break;
      }
    }
    cutPower();

    fixture.open().assertHoldsAllAppended();
    assertThat(fixture.walFiles()).isEmpty();
    assertThat(fixture.files(".fence")).isEmpty();
  }

  @Test
  void aFullDiskStopsTheStartAndKeepsTheEntries() throws IOException {
    cutPower();
    fixture.shorten(fixture.segment(0), 3L * fixture.appended.get(0).size());
    disk.fill();

    assertThat(fixture.tryOpen().cause())
        .isInstanceOf(StartupException.class)
        .hasMessageContainingAll(fixture.folder.toString(), "No space left", "make room");
    disk.makeRoom();
    fixture.open().assertHoldsAllAppended();
  }

  @Test
  void aBadLastGroupIsATornTail() throws IOException {
    cutPower();
    damageGroupOf(9);

    fixture.appended.remove(9);
    assertThat(fixture.open().log.damage().ranges()).isEmpty();
    fixture.assertHoldsAllAppended();
  }

  @ParameterizedTest
  @ValueSource(ints = {3, 5, 9})
  void aDamagedGroupCostsNothingIfTheSegmentHasItsBytes(int offset) throws IOException {
    fixture.tick(1000);
    disk.kill();
    damageGroupOf(offset);

    assertThat(fixture.open().log.damage().ranges()).isEmpty();
    fixture.assertHoldsAllAppended();
  }

  @Test
  void aSegmentIsSyncedEvenIfItsOnlyEntryIsDamaged() throws IOException {
    fixture.await(fixture.log.flush());
    fixture.appendSynced(1);
    fixture.tick(1000);
    disk.kill();
    damageGroupOf(10);
    fixture.open().await(fixture.log.syncRecovered());
    cutPower();

    fixture.open().assertHoldsAllAppended();
  }

  @Test
  void aFolderThatCannotBeReadStopsTheStartAndKeepsTheEntries(@TempDir Path data)
      throws IOException {
    LogFixture real = LogFixture.withWal(new RealDisk(), data.resolve("events-0"));
    long flushedBytes = real.log.sizeBytes();
    real.appendSynced(20);
    real.shorten(real.segment(0), flushedBytes);
    // A link to itself, because permissions do not stop root.
    Path aside = Files.move(real.folder, data.resolve("aside"));
    Files.createSymbolicLink(real.folder, real.folder);

    assertThat(real.tryOpen().cause())
        .isInstanceOf(StartupException.class)
        .hasMessageContaining(real.folder.toString());
    Files.delete(real.folder);
    Files.move(aside, real.folder);
    real.open().assertHoldsAllAppended();
    real.close();
  }

  @ParameterizedTest
  @ValueSource(ints = {3, 5, 9})
  void otherwiseItsOffsetsAreReportedAndNotUsedAgainAndTheRestStays(int offset) throws IOException {
    fixture.tick(1000);
    cutPower();
    damageGroupOf(offset);

    assertThat(fixture.open().firstDamagedOffset().orElseThrow()).isLessThanOrEqualTo(offset);
    assertThat(fixture.log.endOffset()).isEqualTo(10);
    fixture.assertLostOnly(Set.of(fixture.appended.get(offset)));
  }

  @ParameterizedTest
  @ValueSource(strings = {"the header", "2 groups", "the last groups", "too short"})
  void damageThatHidesWhatWasLostStopsTheStartUntilTheFileIsMoved(String cause) throws IOException {
    disk.kill();
    switch (cause) {
      case "the header" -> fixture.flip(walFile, 14, 1);
      case "2 groups" -> fixture.overwrite(walFile, 2 * BLOCK, new byte[2 * BLOCK]);
      case "the last groups" -> {
        damageGroupOf(8);
        damageGroupOf(9);
      }
      default -> fixture.shorten(walFile, 5 * BLOCK);
    }

    for (int start = 0; start < 2; start++) {
      assertThat(fixture.tryOpen().cause())
          .isInstanceOf(StartupException.class)
          .hasMessageContainingAll(walFile + " is damaged", cause, "log repair");
    }
    disk.delete(walFile);
    fixture.open().assertHoldsAllAppended();
  }

  @ParameterizedTest
  @ValueSource(longs = {0, 4})
  void whatWasTruncatedStaysGone(long offset) throws IOException {
    fixture.await(fixture.log.truncateTo(offset));
    fixture.appended.subList((int) offset, 10).clear();
    fixture.epoch++;
    fixture.append(1, 30);
    fixture.appendSynced(4);
    cutPower();

    fixture.open().assertHoldsAllAppended();
  }

  @Test
  void aLogThatWasDeletedAndMadeAgainGetsNothingOfTheOldOne() throws IOException {
    fixture.await(fixture.log.delete());
    fixture.appended.clear();
    fixture.log =
        fixture.await(
            fixture.store.open(
                LogStores.PARTITION, fixture.folder, fixture.settings, new AppliedBatches(), 0));
    fixture.epoch++;
    fixture.appendSynced(4);
    cutPower();

    fixture.open().assertHoldsAllAppended();
  }

  @Test
  void aCompactedSegmentIsNotOverwrittenEvenWithoutItsCheckpoint() throws IOException {
    var compaction = new CompactionSettings(0, 0, 1000, 60_000);
    fixture.log.configure(new LogSettings(1 << 20, Long.MAX_VALUE, -1, -1, 1, compaction));
    for (long offset = 10; offset < 14; offset++) {
      var record = new KeyedRecord(offset, 0, fixture.nowMs, "key", "v" + offset);
      fixture.log.append(
          List.of(KeyedRecord.batchOf(List.of(record), CompressionCodec.NONE)), fixture.nowMs);
      fixture.workers.drain();
    }
    fixture.tick(2000);
    fixture.await(
        fixture.log.compact(
            new CompactionLimits(14, 14),
            CompactionBudgets.unthrottled(fixture.workers, 1 << 20, 4096)));
    byte[] compacted = disk.readAll(fixture.segment(0));
    assertThat(fixture.readFrom(10)).hasSize(1);
    disk.kill();
    disk.delete(fixture.folder.resolve("checkpoint"));

    fixture.open();
    assertThat(disk.readAll(fixture.segment(0))).isEqualTo(compacted);
  }

  @Test
  void aFileHasTheseBytes() throws IOException {
    byte[] file = disk.readAll(walFile);
    HexFormat hex = HexFormat.of();

    assertThat(file).hasSize(16 * BLOCK);
    assertThat(walFile.toString()).endsWith("/bb2c72394b1ab9f9.wal");
    assertThat(disk.exists(fixture.folder.resolve("04157193420982720453.fence"))).isTrue();
    assertThat(hex.formatHex(file, 0, 24))
        .isEqualTo("50f989480000000c00000001bb2c72394b1ab9f900010000");
    assertThat(hex.formatHex(file, 2 * BLOCK, 2 * BLOCK + 132))
        .isEqualTo(
            // The second group: its header, the confirmation of offset 3, and the entry of offset
            // 4.
            "a0906f7e0000012ebb2c72394b1ab9f900000001"
                + "000000000000000100000000000000020000000339b15164004417c5"
                + "000000000000000000000000000002a8000000000000000400000000"
                + "000000000000000100000000000000020000000339b15164004417c5"
                + "000000000000000000000000000002a80000000000000004000000aa");
    assertThat(Unpooled.wrappedBuffer(file, 2 * BLOCK + 132, fixture.appended.get(4).size()))
        .isEqualTo(fixture.appended.get(4).bytes());
  }

  @Test
  void aLaterFormatIsRefusedAndKept() throws IOException {
    disk.kill();
    fixture.overwrite(walFile, 0, FRAME.seal(FRAME.begin(4).putInt(8, 2).putInt(0)));

    assertThat(fixture.tryOpen().cause())
        .isInstanceOf(StartupException.class)
        .hasMessageContainingAll(walFile.toString(), "format 2", "later release");
    assertThat(disk.exists(walFile)).isTrue();
  }

  private void damageGroupOf(int offset) throws IOException {
    fixture.flip(walFile, (offset - 2L) * BLOCK + 100, 1);
  }

  private void cutPower() {
    disk.loseAllThatIsNotSynced();
    disk.crash();
  }
}
