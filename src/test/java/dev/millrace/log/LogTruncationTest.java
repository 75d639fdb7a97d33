package dev.millrace.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.disk.FakeDisk;
import dev.millrace.disk.FakeDisk.Operation;
import dev.millrace.record.Codec;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LogTruncationTest {
  private final FakeDisk disk = new FakeDisk(1);
  private final LogRig rig = LogRig.on(disk, LogRig.segmentsOf(1000));

  @Test
  void truncationDropsBatchesStateAndEpochsDurably() throws IOException {
    rig.append(7, 100);
    rig.append(Stored.of(7, 1, Codec.NONE, 10, 1, 2, 3));
    rig.epoch = 2;
    rig.append(10, 100);
    rig.flush();
    rig.await(rig.log.truncateTo(8));
    rig.appended.subList(7, 18).clear();

    for (int run = 0; run < 2; run++) {
      assertThat(rig.log.endOffset()).as("the batch that held the offset went too").isEqualTo(7);
      assertThat(rig.state.offsets()).containsExactly(0L, 1L, 2L, 3L, 4L, 5L, 6L);
      assertThat(rig.log.lastEpoch()).hasValue(0);
      rig.assertHoldsAllAppended();
      disk.crash();
      rig.open();
    }
  }

  @Test
  void theHolderOfADroppedSliceIsToldBeforeTheCut() throws IOException {
    rig.append(4, 100);
    Slice kept = rig.log.read(0, 2, 10_000, true).result();
    Slice dropped = rig.log.read(1, 4, 10_000, true).result();
    List<String> events = new ArrayList<>();
    kept.onTruncated(() -> events.add("wrongly told"));
    dropped.onTruncated(() -> events.add("told"));
    disk.watch(
        (operation, path) -> {
          if (operation == Operation.TRUNCATE && path.equals(rig.segment(0))) {
            events.add("cut");
          }
        });
    rig.await(rig.log.truncateTo(2));
    rig.append(2, 100);
    dropped.onTruncated(() -> events.add("told late"));

    assertThat(events).containsExactly("told", "cut", "told late");
    assertThat(Stored.split(kept)).isEqualTo(Stored.buffers(rig.appended.subList(0, 2)));
    assertThatThrownBy(() -> Stored.split(dropped)).hasMessageContaining("truncated");
    assertThat(rig.segmentBases()).as("new bytes go to a new file").containsExactly(0L, 2L);
  }

  @Test
  void aLongStateIsRebuiltInSeveralTurns() throws IOException {
    rig.log.configure(LogRig.KEEP_ALL);
    rig.append(10_000, 1);
    rig.flush();
    rig.await(rig.log.truncateTo(9000));

    assertThat(rig.state.offsets()).isEqualTo(LongStream.range(0, 9000).boxed().toList());
  }

  @ParameterizedTest
  @ValueSource(longs = {2, 500})
  void aRestartForgetsEverythingAndGoesOnBelowOrAbove(long offset) throws IOException {
    rig.append(12, 100);
    rig.await(rig.log.deleteBefore(6));
    rig.await(rig.log.restartAt(offset));
    assertThat(rig.state.applied).isEmpty();
    assertThat(rig.log.lastEpoch()).isEmpty();

    disk.crash();
    rig.appended.clear();
    rig.open().append(1, 100);
    assertThat(rig.log.startOffset()).isEqualTo(offset);
    assertThat(rig.state.offsets()).containsExactly(offset);
    rig.assertHoldsAllAppended();
  }

  @Test
  void nothingIsAppendedDuringATruncation() throws IOException {
    rig.append(3, 100);
    rig.log.truncateTo(1);

    assertThatThrownBy(() -> rig.append(1, 100)).isInstanceOf(IllegalStateException.class);
  }
}
