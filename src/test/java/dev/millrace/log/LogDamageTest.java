package dev.millrace.log;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.disk.FakeDisk;
import dev.millrace.model.ErrorCode;
import dev.millrace.model.Refusal;
import dev.millrace.record.Batch;
import dev.millrace.record.BatchBuilder;
import dev.millrace.record.Codec;
import dev.millrace.record.Message;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Damage to bytes that had been flushed. */
class LogDamageTest {
  private final FakeDisk disk = new FakeDisk(1);

  @Test
  void aReadGivesTheBatchesBeforeTheDamageAndThenNamesIt() throws IOException {
    LogRig rig = LogRig.on(disk, LogRig.KEEP_ALL);
    rig.append(5, 100);
    rig.close();
    int size = rig.appended.get(0).size();
    rig.flip(rig.segment(0), 2L * size + 80, 1);
    rig.open();

    assertThat(rig.await(rig.read(0)).nextOffset()).isEqualTo(2);
    Refusal refusal = rig.refusalOf(rig.read(2));
    assertThat(refusal.code()).isEqualTo(ErrorCode.CORRUPT_MESSAGE);
    assertThat(refusal)
        .hasMessageContainingAll(
            rig.segment(0).toString(), "byte " + 2 * size, "from offset 2", "at offset 3");
    assertThat(rig.read(2).cause()).as("a retry needs no worker").hasMessage(refusal.getMessage());
    assertThat(rig.sizeOf(rig.segment(0))).isEqualTo(5L * size);
  }

  @Test
  void zerosThatReachABaseOffsetDoNotMoveItsBatchToTheStart() throws IOException {
    LogRig rig = LogRig.on(disk, LogRig.KEEP_ALL);
    rig.append(4, 100);
    rig.close();
    rig.overwrite(rig.segment(0), 0, new byte[rig.appended.get(0).size() + Long.BYTES]);

    rig.open().assertLostOnly(Set.copyOf(rig.appended.subList(0, 2)));
  }

  @Test
  void withoutACheckpointAnEmptiedLastSegmentStillTellsTheEnd() throws IOException {
    LogRig rig = LogRig.on(disk, LogRig.segmentsOf(400));
    rig.append(3, 100);
    rig.flush();
    disk.kill();
    disk.delete(rig.folder.resolve("checkpoint"));
    disk.delete(rig.folder.resolve("snapshot"));
    rig.flip(rig.segment(0), rig.sizeOf(rig.segment(0)) - 1, 1);
    rig.flip(rig.segment(2), 80, 1);

    for (int start = 0; start < 2; start++) {
      assertThat(rig.open().log.endOffset()).isEqualTo(2);
      disk.kill();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"deleted", "emptied", "flipped"})
  void withoutACheckpointNoSoundBatchIsCut(String fate) throws IOException {
    LogRig rig = LogRig.on(disk, LogRig.segmentsOf(1000));
    rig.append(14, 100);
    rig.close();
    Path checkpoint = rig.folder.resolve("checkpoint");
    switch (fate) {
      case "deleted" -> disk.delete(checkpoint);
      case "emptied" -> rig.shorten(checkpoint, 0);
      default -> {
        rig.flip(checkpoint, 20, 1);
        rig.flip(checkpoint, 80, 1);
      }
    }
    assertThat(rig.segmentBases()).containsExactly(0L, 5L, 10L);
    int size = rig.appended.get(0).size();
    rig.flip(rig.segment(0), size + 9, 1);
    rig.shorten(rig.segment(5), 4L * size);
    rig.flip(rig.segment(10), 2L * size + 100, 1);
    rig.overwrite(rig.segment(10), 4L * size, new byte[100]);

    rig.open();
    assertThat(rig.log.endOffset()).isEqualTo(14);
    assertThat(rig.sizeOf(rig.segment(10))).as("the torn tail is cut").isEqualTo(4L * size);
    List<Stored> all = rig.appended;
    rig.assertLostOnly(Set.of(all.get(1), all.get(9), all.get(12)));
  }

  @Test
  void aBaseOffsetThatJumpsAheadIsNotTakenForAGap() throws IOException {
    LogRig rig = LogRig.on(disk, LogRig.KEEP_ALL);
    rig.append(10, 100);
    rig.close();
    rig.flip(rig.segment(0), rig.appended.get(0).size() + 7L, 4);

    rig.open().assertLostOnly(Set.of(rig.appended.get(1)));
  }

  @Test
  void aBatchInsideAValueIsNotTakenForTheNextOne() throws IOException {
    LogRig rig = LogRig.on(disk, LogRig.KEEP_ALL);
    byte[] forged = ByteBufUtil.getBytes(Stored.of(1, 0, Codec.NONE, 10, 5).bytes());
    ByteBuf carrier = new BatchBuilder().add(new Message(1, null, forged, List.of())).build();
    Batch.of(carrier).place(0, 0);
    rig.append(new Stored(carrier, List.of(1L)));
    rig.append(2, 50);
    rig.close();
    rig.flip(rig.segment(0), 30, 1);

    rig.open().assertLostOnly(Set.of(rig.appended.get(0)));
  }

  @Test
  void aTimeLookupWhoseAnswerMayBeDamagedSaysSo() throws IOException {
    LogRig rig = LogRig.on(disk, LogRig.KEEP_ALL);
    for (int i = 0; i < 3; i++) {
      rig.append(Stored.of(i, 0, Codec.NONE, 100, 1000L * i));
    }
    rig.close();
    rig.flip(rig.segment(0), rig.appended.get(0).size() + 90, 1);
    rig.open();

    assertThat(rig.await(rig.log.firstAtOrAfter(0, 3))).contains(new TimedOffset(0, 0, 0));
    assertThat(rig.refusalOf(rig.log.firstAtOrAfter(500, 3)).code())
        .isEqualTo(ErrorCode.CORRUPT_MESSAGE);
  }

  @Test
  void deletingTheRecordsUpToItsEndOrTruncatingClearsDamage() throws IOException {
    LogRig rig = LogRig.on(disk, LogRig.KEEP_ALL);
    rig.append(8, 100);
    rig.close();
    int size = rig.appended.get(0).size();
    rig.flip(rig.segment(0), size + 90, 1);
    rig.flip(rig.segment(0), 5L * size + 90, 1);
    rig.open();

    rig.await(rig.log.deleteBefore(2));
    rig.await(rig.log.truncateTo(5));
    assertThat(rig.readFrom(2)).isEqualTo(Stored.buffers(rig.appended.subList(2, 5)));
  }
}
