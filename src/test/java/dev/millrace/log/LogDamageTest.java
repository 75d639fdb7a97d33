package dev.millrace.log;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.disk.FakeDisk;
import dev.millrace.log.read.TimestampAndOffset;
import dev.millrace.model.BrokerException;
import dev.millrace.model.ErrorCode;
import dev.millrace.record.Batch;
import dev.millrace.record.BatchBuilder;
import dev.millrace.record.CompressionCodec;
import dev.millrace.record.RecordContents;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Damage to bytes that had been flushed. */
class LogDamageTest {
  private final FakeDisk disk = new FakeDisk(1);

  @Test
  void aReadReturnsTheBatchesBeforeTheDamageAndThenReportsIt() throws IOException {
    LogFixture fixture = LogFixture.on(disk, LogFixture.KEEP_ALL);
    fixture.append(5, 100);
    fixture.close();
    int size = fixture.appended.get(0).size();
    fixture.flip(fixture.segment(0), 2L * size + 80, 1);
    fixture.open();

    assertThat(fixture.await(fixture.read(0)).nextOffset()).isEqualTo(2);
    BrokerException error = fixture.errorOf(fixture.read(2));
    assertThat(error.code()).isEqualTo(ErrorCode.CORRUPT_MESSAGE);
    assertThat(error)
        .hasMessageContainingAll(
            fixture.segment(0).toString(), "byte " + 2 * size, "from offset 2", "at offset 3");
    assertThat(fixture.read(2).cause())
        .as("a retry needs no worker")
        .hasMessage(error.getMessage());
    assertThat(fixture.sizeOf(fixture.segment(0))).isEqualTo(5L * size);
  }

  @Test
  void zerosThatReachABaseOffsetDoNotMoveItsBatchToTheStart() throws IOException {
    LogFixture fixture = LogFixture.on(disk, LogFixture.KEEP_ALL);
    fixture.append(4, 100);
    fixture.close();
    fixture.overwrite(fixture.segment(0), 0, new byte[fixture.appended.get(0).size() + Long.BYTES]);

    fixture.open().assertLostOnly(Set.copyOf(fixture.appended.subList(0, 2)));
  }

  @Test
  void aMissingFirstSegmentIsDamageInALogThatWasNeverFlushed() throws IOException {
    LogFixture fixture = LogFixture.on(disk, LogFixture.segmentsOf(400));
    fixture.append(3, 100);
    disk.kill();
    disk.delete(fixture.segment(0));

    assertThat(fixture.open().log.startOffset()).isZero();
    assertThat(fixture.errorOf(fixture.read(0)).code()).isEqualTo(ErrorCode.CORRUPT_MESSAGE);
  }

  @Test
  void withoutACheckpointAnEmptiedLastSegmentStillRecordsTheEndOffset() throws IOException {
    LogFixture fixture = LogFixture.on(disk, LogFixture.segmentsOf(400));
    fixture.append(3, 100);
    fixture.flush();
    disk.kill();
    disk.delete(fixture.folder.resolve("checkpoint"));
    disk.delete(fixture.folder.resolve("snapshot"));
    fixture.flip(fixture.segment(0), fixture.sizeOf(fixture.segment(0)) - 1, 1);
    fixture.flip(fixture.segment(2), 80, 1);

    for (int start = 0; start < 2; start++) {
      assertThat(fixture.open().log.endOffset()).isEqualTo(2);
      disk.kill();
    }
  }

  @Test
  void aMissingSegmentThatTheCheckpointEndsIsReportedAndATornTailAfterItIsTruncated()
      throws IOException {
    LogFixture fixture = LogFixture.on(disk, LogFixture.KEEP_ALL);
    fixture.append(2, 100);
    fixture.close();
    disk.delete(fixture.segment(0));
    fixture.open().append(3, 100);
    disk.kill();
    fixture.flip(fixture.segment(2), fixture.appended.get(2).size() + 80L, 1);

    assertThat(fixture.open().firstDamagedOffset()).hasValue(0);
    assertThat(fixture.log.endOffset()).isEqualTo(3);
  }

  @Test
  void withoutACheckpointATornBatchDoesNotConfirmTheOffsetOfTheOneBefore() throws IOException {
    LogFixture fixture = LogFixture.on(disk, LogFixture.KEEP_ALL);
    fixture.append(3, 100);
    fixture.close();
    disk.delete(fixture.folder.resolve("checkpoint"));
    int size = fixture.appended.get(0).size();
    byte[] lastTwo = Arrays.copyOfRange(disk.readAll(fixture.segment(0)), size, 3 * size);
    lastTwo[lastTwo.length - 1] ^= 1;
    fixture.overwrite(fixture.segment(0), size + 13L, lastTwo);

    for (int start = 0; start < 2; start++) {
      assertThat(fixture.open().log.endOffset()).isEqualTo(1);
      assertThat(fixture.state.offsets()).containsExactly(0L);
      disk.kill();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"deleted", "emptied", "flipped"})
  void withoutACheckpointNoValidBatchIsTruncated(String fate) throws IOException {
    LogFixture fixture = LogFixture.on(disk, LogFixture.segmentsOf(1000));
    fixture.append(14, 100);
    fixture.close();
    Path checkpoint = fixture.folder.resolve("checkpoint");
    switch (fate) {
      case "deleted" -> disk.delete(checkpoint);
      case "emptied" -> fixture.shorten(checkpoint, 0);
      default -> {
        fixture.flip(checkpoint, 20, 1);
        fixture.flip(checkpoint, 80, 1);
      }
    }
    assertThat(fixture.segmentBases()).containsExactly(0L, 5L, 10L);
    int size = fixture.appended.get(0).size();
    fixture.flip(fixture.segment(0), size + 9, 1);
    fixture.shorten(fixture.segment(5), 4L * size);
    fixture.flip(fixture.segment(10), 2L * size + 100, 1);
    fixture.overwrite(fixture.segment(10), 4L * size, new byte[100]);

    fixture.open();
    assertThat(fixture.log.endOffset()).isEqualTo(14);
    assertThat(fixture.sizeOf(fixture.segment(10)))
        .as("the torn tail is truncated")
        .isEqualTo(4L * size);
    List<StoredBatch> all = fixture.appended;
    fixture.assertLostOnly(Set.of(all.get(1), all.get(9), all.get(12)));
  }

  @Test
  void aBaseOffsetThatJumpsAheadIsNotTakenForAGap() throws IOException {
    LogFixture fixture = LogFixture.on(disk, LogFixture.KEEP_ALL);
    fixture.append(10, 100);
    fixture.close();
    fixture.flip(fixture.segment(0), fixture.appended.get(0).size() + 7L, 4);

    fixture.open().assertLostOnly(Set.of(fixture.appended.get(1)));
  }

  @Test
  void aBatchInsideAValueIsNotTakenForTheNextOne() throws IOException {
    LogFixture fixture = LogFixture.on(disk, LogFixture.KEEP_ALL);
    byte[] forged =
        ByteBufUtil.getBytes(StoredBatch.of(1, 0, CompressionCodec.NONE, 10, 5).bytes());
    ByteBuf carrier =
        new BatchBuilder().add(new RecordContents(1, null, forged, List.of())).build();
    Batch.of(carrier).assignOffset(0, 0);
    fixture.append(new StoredBatch(carrier, List.of(1L)));
    fixture.append(2, 50);
    fixture.close();
    fixture.flip(fixture.segment(0), 30, 1);

    fixture.open().assertLostOnly(Set.of(fixture.appended.get(0)));
  }

  @Test
  void aTimestampSearchFailsIfDamageMayHideItsResult() throws IOException {
    LogFixture fixture = LogFixture.on(disk, LogFixture.KEEP_ALL);
    for (int i = 0; i < 3; i++) {
      fixture.append(StoredBatch.of(i, 0, CompressionCodec.NONE, 100, 1000L * i));
    }
    fixture.close();
    fixture.flip(fixture.segment(0), fixture.appended.get(0).size() + 90, 1);
    fixture.open();

    assertThat(fixture.await(fixture.log.firstAtOrAfter(0, 3)))
        .contains(new TimestampAndOffset(0, 0, 0));
    assertThat(fixture.errorOf(fixture.log.firstAtOrAfter(500, 3)).code())
        .isEqualTo(ErrorCode.CORRUPT_MESSAGE);
  }

  @Test
  void deletingTheRecordsUpToItsEndOrTruncatingClearsDamage() throws IOException {
    LogFixture fixture = LogFixture.on(disk, LogFixture.KEEP_ALL);
    fixture.append(8, 100);
    fixture.close();
    int size = fixture.appended.get(0).size();
    fixture.flip(fixture.segment(0), size + 90, 1);
    fixture.flip(fixture.segment(0), 5L * size + 90, 1);
    fixture.open();

    fixture.await(fixture.log.deleteBefore(2));
    fixture.await(fixture.log.truncateTo(5));
    assertThat(fixture.readFrom(2)).isEqualTo(StoredBatch.buffers(fixture.appended.subList(2, 5)));
  }
}
