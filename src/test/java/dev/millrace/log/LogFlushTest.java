package dev.millrace.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.disk.FakeDisk;
import dev.millrace.disk.FakeDisk.Operation;
import dev.millrace.record.Codec;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What appends, flushes and reads cost in disk operations, and what happens when those fail. */
class LogFlushTest {
  private final FakeDisk disk = new FakeDisk(1);
  private final LogRig rig = LogRig.on(disk, LogRig.KEEP_ALL);
  private final List<Operation> operations = new ArrayList<>();

  @BeforeEach
  void startWithAFlushedLog() throws IOException {
    rig.append(1, 100);
    rig.flush();
    disk.watch((operation, path) -> operations.add(operation));
  }

  @ParameterizedTest
  @ValueSource(ints = {10, 50_000})
  void aListIsOneWriteAndItsBuffersAreLeftAlone(int valueBytes) throws IOException {
    List<Stored> batches =
        LongStream.range(1, 41).mapToObj(n -> Stored.of(n, 0, Codec.NONE, valueBytes, n)).toList();
    rig.log.append(Stored.buffers(batches), rig.nowMs);

    assertThat(operations).containsExactly(Operation.WRITE);
    assertThat(Stored.buffers(batches)).allMatch(b -> b.refCnt() == 1 && b.readerIndex() == 0);
    rig.appended.addAll(batches);
    rig.assertHoldsAllAppended();
  }

  @Test
  void aBatchOutOfPlaceIsNotStored() {
    assertThatThrownBy(() -> rig.append(Stored.of(0, 0, Codec.NONE, 10, 1)))
        .hasMessage("The batch at offset 0 cannot follow offset 1");
    assertThat(operations).isEmpty();
  }

  @Test
  void aReadNearTheTailTouchesNoFile() throws IOException {
    rig.append(1000, 100);
    operations.clear();

    Future<Slice> read = rig.log.read(900, 990, 1 << 20, true);
    assertThat(read.result().nextOffset()).isEqualTo(990);
    assertThat(operations).isEmpty();
  }

  @Test
  void batchesAreFoundOnTheLoopOnlyWhileTheyAreRecent() throws IOException {
    rig.append(1000, 100);
    assertThat(rig.read(3).isComplete()).isTrue();

    rig.tick(61_000);
    rig.append(1, 100);
    assertThat(rig.read(3).isComplete()).isFalse();
    assertThat(rig.read(1001).isComplete()).isTrue();
  }

  @Test
  void aRoutineFlushIsOneSyncEvenWithIndexEntriesAndASnapshot() throws IOException {
    rig.nowMs += 1000;
    rig.append(10, 20_000);
    int snapshots = rig.state.snapshots;
    rig.flush();

    assertThat(operations)
        .containsOnlyOnce(Operation.SYNC)
        .doesNotContain(Operation.SYNC_DIRECTORY);
    assertThat(rig.state.snapshots).isEqualTo(snapshots + 1);
    assertThat(rig.files(".index")).hasSize(1);
  }

  @Test
  void callersWhoArriveDuringASyncShareTheNext() throws IOException {
    List<Future<Void>> flushes = new ArrayList<>();
    for (int i = 0; i < 50; i++) {
      rig.append(1, 100);
      flushes.add(rig.log.flush());
    }
    rig.await(flushes.get(0));
    assertThat(rig.log.flushedOffset()).isEqualTo(2);
    assertThat(flushes.get(1).isComplete()).isFalse();

    rig.await(Future.all(flushes));
    assertThat(Collections.frequency(operations, Operation.SYNC)).isEqualTo(2);
    assertThat(rig.log.flushedOffset()).isEqualTo(51);
    assertThat(rig.log.needsFlush()).isFalse();
  }

  @Test
  void flushesBackToBackDoNotEachTakeASnapshot() throws IOException {
    int snapshots = rig.state.snapshots;
    for (int i = 0; i < 100; i++) {
      rig.nowMs++;
      rig.append(1, 10_000);
      rig.flush();
    }
    assertThat(rig.state.snapshots).isEqualTo(snapshots);

    rig.tick(1000);
    assertThat(rig.state.snapshots).as("a quiet log catches up").isEqualTo(snapshots + 1);
  }

  @Test
  void aFailedSyncTakesTheLogOfflineForGood() throws IOException {
    rig.append(1, 100);
    disk.failSyncs(true);
    assertThat(rig.workers.finish(rig.log.flush()).cause()).hasMessage("Input/output error");
    disk.failSyncs(false);

    assertThat(rig.log.failure()).hasMessage("Input/output error");
    assertThat(rig.log.flush().failed()).isTrue();
    assertThat(rig.log.flushedOffset()).isEqualTo(1);
    assertThatThrownBy(() -> rig.append(1, 100)).hasMessageContaining("offline");
    assertThat(rig.workers.finish(rig.log.close()).failed()).isTrue();
    assertThat(disk.openFiles()).isZero();
  }

  @Test
  void aFullDiskRefusesAppendsButFlushesAndReads() throws IOException {
    rig.nowMs += 1000;
    rig.append(10, 20_000);
    disk.setCapacity(disk.usedBytes() + 30);
    assertThatThrownBy(() -> rig.append(1, 100)).hasMessage("No space left on device");
    assertThat(rig.sizeOf(rig.segment(0))).isEqualTo(rig.log.sizeBytes());
    rig.flush();
    assertThat(rig.log.failure()).isNull();
    rig.assertHoldsAllAppended();

    disk.makeRoom();
    rig.append(1, 100);
    rig.flush();
    disk.crash();
    rig.open().assertHoldsAllAppended();
  }
}
