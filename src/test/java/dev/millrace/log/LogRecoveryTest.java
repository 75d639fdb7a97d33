package dev.millrace.log;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.disk.FakeDisk;
import dev.millrace.disk.FakeDisk.Operation;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class LogRecoveryTest {
  private final FakeDisk disk = new FakeDisk(1);
  private final LogRig rig = LogRig.on(disk, LogRig.segmentsOf(400_000));
  private final List<Path> reads = new ArrayList<>();

  @Test
  void aNewLogMakesNoFileAndNoSync() {
    List<Operation> operations = new ArrayList<>();
    disk.watch((operation, path) -> operations.add(operation));
    LogRig other =
        new LogRig(disk, rig.folder.resolveSibling("other-0"), LogRig.KEEP_ALL, 1).open();
    other.tick(1000);
    other.flush();
    other.close();
    other.open();

    assertThat(operations).containsOnly(Operation.CREATE_DIRECTORY, Operation.LIST);
  }

  @Test
  void afterACloseNoSegmentIsRead() throws IOException {
    rig.append(100, 10_000);
    rig.close();
    watchSegmentReads();
    rig.open();

    assertThat(reads).isEmpty();
    assertThat(rig.state.applied).hasSize(100);
    assertThat(rig.log.needsFlush()).isFalse();
  }

  @Test
  void afterAKillOnlyWhatFollowsTheLastFlushIsRead() throws IOException {
    rig.append(200, 10_000);
    rig.flush();
    rig.append(3, 100);
    disk.kill();
    watchSegmentReads();
    rig.open();

    assertThat(reads).hasSize(1);
    assertThat(rig.log.flushedOffset()).isEqualTo(200);
    assertThat(rig.log.needsFlush()).isTrue();
    assertThat(rig.state.applied).hasSize(203);
    rig.assertHoldsAllAppended();
  }

  @Test
  void theSegmentsAloneAreEnough() throws IOException {
    rig.append(60, 10_000);
    rig.epoch = 4;
    rig.append(60, 10_000);
    rig.close();
    for (Path file : disk.list(rig.folder)) {
      if (!file.toString().endsWith(".log")) {
        disk.delete(file);
      }
    }
    rig.open().assertHoldsAllAppended();

    assertThat(rig.state.applied).hasSize(120);
    assertThat(rig.log.endOfEpoch(3)).contains(new EpochEnd(0, 60));
    rig.flush();
    assertThat(rig.files(".index")).hasSize(3);
  }

  @Test
  void aReadThatMissesTheIndexRebuildsIt() throws IOException {
    rig.append(39, 10_000);
    rig.close();
    Path index = rig.files(".index").get(0);
    byte[] entries = disk.readAll(index);
    disk.delete(index);

    assertThat(rig.open().readFrom(35)).isEqualTo(Stored.buffers(rig.appended.subList(35, 39)));
    rig.workers.drain();
    assertThat(disk.readAll(index)).isEqualTo(entries);
  }

  @Test
  void aCutThatWasNotSyncedCannotComeBackAndCostLaterSegments() throws IOException {
    for (long seed = 0; seed < 40; seed++) {
      FakeDisk each = new FakeDisk(seed);
      LogRig cut = LogRig.on(each, LogRig.segmentsOf(300));
      cut.append(1, 100);
      cut.flush();
      cut.overwrite(cut.segment(0), cut.log.sizeBytes(), new byte[50]);
      each.writeBack();
      cut.shorten(cut.segment(0), cut.log.sizeBytes());
      each.kill();
      cut.open().append(1, 100);
      cut.flush();
      each.crash();

      cut.open().assertHoldsAllAppended();
    }
  }

  @Test
  void epochsAnswerAsKafkasDo() throws IOException {
    assertThat(rig.log.endOfEpoch(0)).isEmpty();
    assertThat(rig.log.lastEpoch()).isEmpty();
    for (int epoch : new int[] {2, 5, 9}) {
      rig.epoch = epoch;
      rig.append(10, 10);
    }
    assertThat(rig.log.endOfEpoch(1)).contains(new EpochEnd(1, 0));
    assertThat(rig.log.endOfEpoch(4)).contains(new EpochEnd(2, 10));
    assertThat(rig.log.endOfEpoch(12)).contains(new EpochEnd(9, 30));

    rig.await(rig.log.deleteBefore(15));
    assertThat(rig.log.endOfEpoch(4)).contains(new EpochEnd(4, 15));
    rig.await(rig.log.deleteBefore(30));
    disk.crash();
    assertThat(rig.open().log.lastEpoch()).hasValue(9);
  }

  private void watchSegmentReads() {
    disk.watch(
        (operation, path) -> {
          if (operation == Operation.READ && path.toString().endsWith(".log")) {
            reads.add(path);
          }
        });
  }
}
