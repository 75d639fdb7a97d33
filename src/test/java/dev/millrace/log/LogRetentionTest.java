package dev.millrace.log;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.disk.FakeDisk;
import dev.millrace.disk.FakeDisk.Operation;
import dev.millrace.log.format.Checkpoint;
import dev.millrace.log.read.TimestampAndOffset;
import dev.millrace.model.ErrorCode;
import dev.millrace.record.CompressionCodec;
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
      new LogSettings(1000, Long.MAX_VALUE, 60_000, NONE, Long.MAX_VALUE, null);

  private final FakeDisk disk = new FakeDisk(1);
  private final LogFixture fixture = LogFixture.on(disk, ONE_MINUTE);

  @Test
  void segmentsRollBySizeAndByAge() throws IOException {
    fixture.log.configure(new LogSettings(1000, 5000, NONE, NONE, Long.MAX_VALUE, null));
    fixture.append(7, 100);
    fixture.close();
    fixture.nowMs += 5001;
    fixture.open().log.configure(new LogSettings(1000, 5000, NONE, NONE, Long.MAX_VALUE, null));
    fixture.append(1, 100);
    fixture.append(1, 3000);
    fixture.append(1, 100);

    assertThat(fixture.segmentBases()).containsExactly(0L, 5L, 7L, 8L, 9L);
  }

  @Test
  void oldEventsAgeFromTheirArrivalAndARestartDoesNotResetThat() throws IOException {
    fixture.append(StoredBatch.of(0, 0, CompressionCodec.NONE, 100, 1000));
    fixture.flush();
    disk.kill();
    fixture.nowMs += 50_000;
    fixture.open().tick(10_000);
    assertThat(fixture.log.startOffset()).isZero();

    fixture.tick(1);
    assertThat(fixture.log.startOffset()).isEqualTo(1);
  }

  @Test
  void aTimestampAfterTheAppendKeepsASegmentLonger() throws IOException {
    fixture.append(StoredBatch.of(0, 0, CompressionCodec.NONE, 100, fixture.nowMs + 30_000));
    fixture.tick(90_000);
    assertThat(fixture.log.startOffset()).isZero();

    fixture.tick(1);
    assertThat(fixture.log.startOffset()).isEqualTo(1);
  }

  @Test
  void anIdleLogExpiresWholeAndKeepsItsEndOffsetAndState() throws IOException {
    fixture.append(12, 100);
    fixture.tick(60_001);
    assertThat(fixture.files(".log")).isEmpty();
    assertThat(fixture.errorOf(fixture.read(11)).code()).isEqualTo(ErrorCode.OFFSET_OUT_OF_RANGE);

    disk.crash();
    fixture.open();
    assertThat(fixture.log.startOffset()).isEqualTo(12);
    assertThat(fixture.log.endOffset()).isEqualTo(12);
    assertThat(fixture.state.applied).hasSize(12);
  }

  @Test
  void stateOutlivesDeletedSegmentsEvenIfTheUnsyncedSnapshotIsLost() throws IOException {
    fixture.append(12, 100);
    fixture.await(fixture.log.deleteBefore(11));
    disk.kill();
    fixture.shorten(fixture.folder.resolve("checkpoint"), Checkpoint.BYTES);

    assertThat(fixture.open().state.applied).hasSize(12);
  }

  @Test
  void retentionBySizeKeepsAtLeastTheLimit() throws IOException {
    fixture.append(17, 100);
    fixture.log.configure(
        new LogSettings(1000, Long.MAX_VALUE, NONE, 7 * 170 + 1, Long.MAX_VALUE, null));
    fixture.tick(1);
    assertThat(fixture.segmentBases()).containsExactly(5L, 10L, 15L);

    fixture.log.configure(
        new LogSettings(1000, Long.MAX_VALUE, NONE, 7 * 170, Long.MAX_VALUE, null));
    fixture.tick(1);
    assertThat(fixture.segmentBases()).containsExactly(10L, 15L);
    assertThat(fixture.log.sizeBytes()).isEqualTo(7 * 170);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void retentionFreesSpaceOnAFullDisk(boolean namesNeedRoom) throws IOException {
    fixture.append(12, 100);
    disk.namesNeedRoom(namesNeedRoom);
    disk.fill();
    fixture.await(fixture.log.deleteBefore(7));
    assertThat(fixture.segmentBases()).containsExactly(5L, 10L);

    disk.fill();
    fixture.tick(60_001);
    assertThat(fixture.files(".log")).isEmpty();
    fixture.tick(1000);
    disk.crash();
    fixture.open().append(1, 100);
    assertThat(fixture.log.startOffset()).isEqualTo(12);
    assertThat(fixture.state.applied).as("the snapshot was made up for").hasSize(13);
  }

  @ParameterizedTest
  @ValueSource(ints = {3, 8})
  void theEndOffsetSurvivesADiskThatNeverHadRoomForACheckpoint(int batches) throws IOException {
    fixture.append(batches, 100);
    disk.namesNeedRoom(true);
    disk.setCapacity(0);
    assertThat(fixture.workers.finish(fixture.log.deleteBefore(batches)).failed()).isTrue();
    disk.crash();

    assertThat(fixture.open().log.endOffset()).isEqualTo(batches);
  }

  @Test
  void deletingRecordsInsideABatchHidesThemFromTimeLookups() throws IOException {
    fixture.append(StoredBatch.of(0, 3, CompressionCodec.GZIP, 10, 900, 100, 700, 500));
    assertThat(fixture.await(fixture.log.maxTimestamp(4)))
        .contains(new TimestampAndOffset(900, 0, 3));
    fixture.await(fixture.log.deleteBefore(1));

    assertThat(fixture.await(fixture.log.maxTimestamp(4)))
        .contains(new TimestampAndOffset(700, 2, 3));
    assertThat(fixture.await(fixture.log.firstAtOrAfter(200, 4)))
        .contains(new TimestampAndOffset(700, 2, 3));
    assertThat(fixture.await(fixture.log.firstAtOrAfter(800, 4))).isEmpty();
    assertThat(fixture.errorOf(fixture.log.deleteBefore(5)).code())
        .isEqualTo(ErrorCode.OFFSET_OUT_OF_RANGE);
  }

  @Test
  void withNothingDueTheDiskIsLeftAlone() throws IOException {
    fixture.append(12, 100);
    fixture.flush();
    List<Operation> operations = new ArrayList<>();
    disk.watch((operation, path) -> operations.add(operation));

    assertThat(fixture.log.applyRetention(fixture.nowMs + 5000, Long.MAX_VALUE).succeeded())
        .isTrue();
    assertThat(fixture.workers.step()).isFalse();
    assertThat(operations).isEmpty();
  }
}
