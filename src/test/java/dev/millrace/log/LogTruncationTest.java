package dev.millrace.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.disk.FakeDisk;
import dev.millrace.disk.FakeDisk.Operation;
import dev.millrace.log.read.Slice;
import dev.millrace.record.CompressionCodec;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LogTruncationTest {
  private final FakeDisk disk = new FakeDisk(1);
  private final LogFixture fixture = LogFixture.on(disk, LogFixture.segmentsOf(1000));

  @Test
  void truncationDropsBatchesStateAndEpochsDurably() throws IOException {
    fixture.append(7, 100);
    fixture.append(StoredBatch.of(7, 1, CompressionCodec.NONE, 10, 1, 2, 3));
    fixture.epoch = 2;
    fixture.append(10, 100);
    fixture.flush();
    fixture.await(fixture.log.truncateTo(8));
    fixture.appended.subList(7, 18).clear();

    for (int run = 0; run < 2; run++) {
      assertThat(fixture.log.endOffset())
          .as("the batch that held the offset went too")
          .isEqualTo(7);
      assertThat(fixture.state.offsets()).containsExactly(0L, 1L, 2L, 3L, 4L, 5L, 6L);
      assertThat(fixture.log.lastEpoch()).hasValue(0);
      fixture.assertHoldsAllAppended();
      disk.crash();
      fixture.open();
    }
  }

  @Test
  void theHolderOfADroppedSliceIsNotifiedBeforeTheFileIsTruncated() throws IOException {
    fixture.append(4, 100);
    Slice kept = fixture.log.read(0, 2, 10_000, true).result();
    Slice dropped = fixture.log.read(1, 4, 10_000, true).result();
    List<String> events = new ArrayList<>();
    kept.onTruncated(() -> events.add("wrongly notified"));
    dropped.onTruncated(() -> events.add("notified"));
    disk.watch(
        (operation, path) -> {
          if (operation == Operation.TRUNCATE && path.equals(fixture.segment(0))) {
            events.add("truncated");
          }
        });
    fixture.await(fixture.log.truncateTo(2));
    fixture.append(2, 100);
    dropped.onTruncated(() -> events.add("notified late"));

    assertThat(events).containsExactly("notified", "truncated", "truncated", "notified late");
    assertThat(StoredBatch.split(kept))
        .isEqualTo(StoredBatch.buffers(fixture.appended.subList(0, 2)));
    assertThatThrownBy(() -> StoredBatch.split(dropped)).hasMessageContaining("truncated");
    assertThat(fixture.segmentBases()).as("new bytes go to a new file").containsExactly(0L, 2L);
  }

  @Test
  void theStateOfALongLogIsRebuiltInSeveralChunks() throws IOException {
    fixture.log.configure(LogFixture.KEEP_ALL);
    fixture.append(10_000, 1);
    fixture.flush();
    fixture.await(fixture.log.truncateTo(9000));

    assertThat(fixture.state.offsets()).isEqualTo(LongStream.range(0, 9000).boxed().toList());
  }

  @ParameterizedTest
  @ValueSource(longs = {2, 500})
  void aRestartDropsEverythingAndContinuesAtALowerOrHigherOffset(long offset) throws IOException {
    fixture.append(12, 100);
    fixture.await(fixture.log.deleteBefore(6));
    fixture.await(fixture.log.truncateFullyAndStartAt(offset));
    assertThat(fixture.state.applied).isEmpty();
    assertThat(fixture.log.lastEpoch()).isEmpty();

    disk.crash();
    fixture.appended.clear();
    fixture.open().append(1, 100);
    assertThat(fixture.log.startOffset()).isEqualTo(offset);
    assertThat(fixture.state.offsets()).containsExactly(offset);
    fixture.assertHoldsAllAppended();
  }

  @Test
  void nothingIsAppendedDuringATruncation() throws IOException {
    fixture.append(3, 100);
    fixture.log.truncateTo(1);

    assertThatThrownBy(() -> fixture.append(1, 100)).isInstanceOf(IllegalStateException.class);
  }
}
