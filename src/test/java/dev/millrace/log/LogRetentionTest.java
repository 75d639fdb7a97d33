package dev.millrace.log;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.disk.FakeDisk;
import dev.millrace.disk.FakeDisk.Operation;
import dev.millrace.model.ErrorCode;
import dev.millrace.record.Codec;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** With 100 bytes a value, a batch takes 170 bytes, and a segment holds five. */
class LogRetentionTest {
  private static final long NONE = LogSettings.NO_LIMIT;
  private static final LogSettings ONE_MINUTE =
      new LogSettings(1000, Long.MAX_VALUE, 60_000, NONE, null);

  private final FakeDisk disk = new FakeDisk(1);
  private final LogRig rig = LogRig.on(disk, ONE_MINUTE);

  @Test
  void segmentsRollBySizeAndByAge() throws IOException {
    rig.log.configure(new LogSettings(1000, 5000, NONE, NONE, null));
    rig.append(7, 100);
    rig.close();
    rig.nowMs += 5001;
    rig.open().log.configure(new LogSettings(1000, 5000, NONE, NONE, null));
    rig.append(1, 100);
    rig.append(1, 3000);
    rig.append(1, 100);

    assertThat(rig.segmentBases()).containsExactly(0L, 5L, 7L, 8L, 9L);
  }

  @Test
  void oldEventsAgeFromTheirArrivalAndARestartDoesNotResetThat() throws IOException {
    rig.append(Stored.of(0, 0, Codec.NONE, 100, 1000));
    rig.flush();
    disk.kill();
    rig.nowMs += 50_000;
    rig.open().tick(10_000);
    assertThat(rig.log.startOffset()).isZero();

    rig.tick(1);
    assertThat(rig.log.startOffset()).isEqualTo(1);
  }

  @Test
  void aTimestampAfterTheAppendKeepsASegmentLonger() throws IOException {
    rig.append(Stored.of(0, 0, Codec.NONE, 100, rig.nowMs + 30_000));
    rig.tick(90_000);
    assertThat(rig.log.startOffset()).isZero();

    rig.tick(1);
    assertThat(rig.log.startOffset()).isEqualTo(1);
  }

  @Test
  void anIdleLogExpiresWholeAndKeepsItsEndOffsetAndState() throws IOException {
    rig.append(12, 100);
    rig.tick(60_001);
    assertThat(rig.files(".log")).isEmpty();
    assertThat(rig.refusalOf(rig.read(11)).code()).isEqualTo(ErrorCode.OFFSET_OUT_OF_RANGE);

    disk.crash();
    rig.open();
    assertThat(rig.log.startOffset()).isEqualTo(12);
    assertThat(rig.log.endOffset()).isEqualTo(12);
    assertThat(rig.state.applied).hasSize(12);
  }

  @Test
  void stateOutlivesDeletedSegmentsEvenIfTheUnsyncedSnapshotIsLost() throws IOException {
    rig.append(12, 100);
    rig.await(rig.log.deleteBefore(11));
    disk.kill();
    rig.shorten(rig.folder.resolve("checkpoint"), Checkpoint.BYTES);

    assertThat(rig.open().state.applied).hasSize(12);
  }

  @Test
  void bySizeWhatStaysIsAtLeastTheLimit() throws IOException {
    rig.append(17, 100);
    rig.log.configure(new LogSettings(1000, Long.MAX_VALUE, NONE, 7 * 170 + 1, null));
    rig.tick(1);
    assertThat(rig.segmentBases()).containsExactly(5L, 10L, 15L);

    rig.log.configure(new LogSettings(1000, Long.MAX_VALUE, NONE, 7 * 170, null));
    rig.tick(1);
    assertThat(rig.segmentBases()).containsExactly(10L, 15L);
    assertThat(rig.log.sizeBytes()).isEqualTo(7 * 170);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aFullDiskGetsItsRoomBack(boolean namesNeedRoom) throws IOException {
    rig.append(12, 100);
    disk.namesNeedRoom(namesNeedRoom);
    disk.fill();
    rig.await(rig.log.deleteBefore(7));
    assertThat(rig.segmentBases()).containsExactly(5L, 10L);

    disk.fill();
    rig.tick(60_001);
    assertThat(rig.files(".log")).isEmpty();
    rig.tick(1000);
    disk.crash();
    rig.open().append(1, 100);
    assertThat(rig.log.startOffset()).isEqualTo(12);
    assertThat(rig.state.applied).as("the snapshot was made up for").hasSize(13);
  }

  @Test
  void deletingRecordsInsideABatchHidesThemFromTimeLookups() throws IOException {
    rig.append(Stored.of(0, 3, Codec.GZIP, 10, 900, 100, 700, 500));
    assertThat(rig.await(rig.log.newest(4))).contains(new TimedOffset(900, 0, 3));
    rig.await(rig.log.deleteBefore(1));

    assertThat(rig.await(rig.log.newest(4))).contains(new TimedOffset(700, 2, 3));
    assertThat(rig.await(rig.log.firstAtOrAfter(200, 4))).contains(new TimedOffset(700, 2, 3));
    assertThat(rig.await(rig.log.firstAtOrAfter(800, 4))).isEmpty();
    assertThat(rig.refusalOf(rig.log.deleteBefore(5)).code())
        .isEqualTo(ErrorCode.OFFSET_OUT_OF_RANGE);
  }

  @Test
  void withNothingDueTheDiskIsLeftAlone() throws IOException {
    rig.append(12, 100);
    rig.flush();
    List<Operation> operations = new ArrayList<>();
    disk.watch((operation, path) -> operations.add(operation));

    assertThat(rig.log.applyRetention(rig.nowMs + 5000, Long.MAX_VALUE).succeeded()).isTrue();
    assertThat(rig.workers.step()).isFalse();
    assertThat(operations).isEmpty();
  }
}
