package dev.millrace.log;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.disk.FakeDisk;
import dev.millrace.disk.FakeDisk.Operation;
import dev.millrace.log.format.EpochEnd;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class LogRecoveryTest {
  private final FakeDisk disk = new FakeDisk(1);
  private final LogFixture fixture = LogFixture.on(disk, LogFixture.segmentsOf(400_000));
  private final List<Path> reads = new ArrayList<>();

  @Test
  void aNewLogCreatesNoFileAndNeedsNoFsync() {
    List<Operation> operations = new ArrayList<>();
    disk.watch((operation, path) -> operations.add(operation));
    LogFixture other =
        new LogFixture(disk, fixture.folder.resolveSibling("other-0"), LogFixture.KEEP_ALL, 1)
            .open();
    other.tick(1000);
    other.flush();
    other.close();
    other.open();

    assertThat(operations).containsOnly(Operation.CREATE_DIRECTORY, Operation.LIST);
  }

  @Test
  void afterACloseNoSegmentIsRead() throws IOException {
    fixture.append(100, 10_000);
    fixture.close();
    watchSegmentReads();
    fixture.open();

    assertThat(reads).isEmpty();
    assertThat(fixture.state.applied).hasSize(100);
    assertThat(fixture.log.needsFlush()).isFalse();
  }

  @Test
  void afterAKillOnlyWhatFollowsTheLastFlushIsRead() throws IOException {
    fixture.append(200, 10_000);
    fixture.flush();
    fixture.append(3, 100);
    disk.kill();
    watchSegmentReads();
    fixture.open();

    assertThat(reads).as("to write it again, and to replay it").hasSize(2);
    assertThat(fixture.log.syncedOffset()).isEqualTo(200);
    assertThat(fixture.log.needsFlush()).isTrue();
    assertThat(fixture.state.applied).hasSize(203);
    fixture.assertHoldsAllAppended();
  }

  @Test
  void theLogCanBeRecoveredFromItsSegmentsAlone() throws IOException {
    fixture.append(60, 10_000);
    fixture.epoch = 4;
    fixture.append(60, 10_000);
    fixture.close();
    for (Path file : disk.list(fixture.folder)) {
      if (!file.toString().endsWith(".log")) {
        disk.delete(file);
      }
    }
    fixture.open().assertHoldsAllAppended();

    assertThat(fixture.state.applied).hasSize(120);
    assertThat(fixture.log.endOfEpoch(3)).contains(new EpochEnd(0, 60));
    fixture.flush();
    assertThat(fixture.files(".index")).hasSize(3);
  }

  @Test
  void aReadThatMissesTheIndexRebuildsIt() throws IOException {
    fixture.append(39, 10_000);
    fixture.close();
    Path index = fixture.files(".index").get(0);
    byte[] entries = disk.readAll(index);
    disk.delete(index);

    assertThat(fixture.open().readFrom(35))
        .isEqualTo(StoredBatch.buffers(fixture.appended.subList(35, 39)));
    fixture.workers.drain();
    assertThat(disk.readAll(index)).isEqualTo(entries);
  }

  @Test
  void aTruncationThatWasNotFsyncedCannotBeUndoneAndLoseLaterSegments() throws IOException {
    for (long seed = 0; seed < 40; seed++) {
      FakeDisk each = new FakeDisk(seed);
      LogFixture truncated = LogFixture.on(each, LogFixture.segmentsOf(300));
      truncated.append(1, 100);
      truncated.flush();
      truncated.overwrite(truncated.segment(0), truncated.log.sizeBytes(), new byte[50]);
      each.writeBack();
      truncated.shorten(truncated.segment(0), truncated.log.sizeBytes());
      each.kill();
      truncated.open().append(1, 100);
      truncated.flush();
      each.crash();

      truncated.open().assertHoldsAllAppended();
    }
  }

  @Test
  void endOfEpochMatchesKafkas() throws IOException {
    assertThat(fixture.log.endOfEpoch(0)).isEmpty();
    assertThat(fixture.log.lastEpoch()).isEmpty();
    for (int epoch : new int[] {2, 5, 9}) {
      fixture.epoch = epoch;
      fixture.append(10, 10);
    }
    assertThat(fixture.log.endOfEpoch(1)).contains(new EpochEnd(1, 0));
    assertThat(fixture.log.endOfEpoch(4)).contains(new EpochEnd(2, 10));
    assertThat(fixture.log.endOfEpoch(12)).contains(new EpochEnd(9, 30));

    fixture.await(fixture.log.deleteBefore(15));
    assertThat(fixture.log.endOfEpoch(4)).contains(new EpochEnd(4, 15));
    fixture.await(fixture.log.deleteBefore(30));
    disk.crash();
    assertThat(fixture.open().log.lastEpoch()).hasValue(9);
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
