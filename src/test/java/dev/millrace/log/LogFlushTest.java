package dev.millrace.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.disk.FakeDisk;
import dev.millrace.disk.FakeDisk.Operation;
import dev.millrace.log.read.Slice;
import dev.millrace.record.CompressionCodec;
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
  private final LogFixture fixture = LogFixture.on(disk, LogFixture.KEEP_ALL);
  private final List<Operation> operations = new ArrayList<>();

  @BeforeEach
  void startWithAFlushedLog() throws IOException {
    fixture.append(1, 100);
    fixture.flush();
    disk.watch((operation, path) -> operations.add(operation));
  }

  @ParameterizedTest
  @ValueSource(ints = {10, 50_000})
  void aListIsOneWriteAndItsBuffersAreLeftAlone(int valueBytes) throws IOException {
    List<StoredBatch> batches =
        LongStream.range(1, 41)
            .mapToObj(n -> StoredBatch.of(n, 0, CompressionCodec.NONE, valueBytes, n))
            .toList();
    fixture.log.append(StoredBatch.buffers(batches), fixture.nowMs);

    assertThat(operations).containsExactly(Operation.WRITE);
    assertThat(StoredBatch.buffers(batches)).allMatch(b -> b.refCnt() == 1 && b.readerIndex() == 0);
    fixture.appended.addAll(batches);
    fixture.assertHoldsAllAppended();
  }

  @Test
  void aBatchBelowTheLogEndOffsetIsNotStored() {
    assertThatThrownBy(() -> fixture.append(StoredBatch.of(0, 0, CompressionCodec.NONE, 10, 1)))
        .hasMessage("The batch at offset 0 cannot follow offset 1");
    assertThat(operations).isEmpty();
  }

  @Test
  void aReadNearTheTailTouchesNoFile() throws IOException {
    fixture.append(1000, 100);
    operations.clear();

    Future<Slice> read = fixture.log.read(900, 990, 1 << 20, true);
    assertThat(read.result().nextOffset()).isEqualTo(990);
    assertThat(operations).isEmpty();
  }

  @Test
  void batchesAreFoundOnTheLoopOnlyWhileTheyAreRecent() throws IOException {
    fixture.append(1000, 100);
    assertThat(fixture.read(3).isComplete()).isTrue();

    fixture.tick(61_000);
    fixture.append(1, 100);
    assertThat(fixture.read(3).isComplete()).isFalse();
    assertThat(fixture.read(1001).isComplete()).isTrue();
  }

  @Test
  void aRoutineFlushIsOneFsyncEvenWithIndexEntriesAndASnapshot() throws IOException {
    fixture.nowMs += 1000;
    fixture.append(10, 20_000);
    int snapshots = fixture.state.snapshots;
    fixture.flush();

    assertThat(operations)
        .containsOnlyOnce(Operation.SYNC)
        .doesNotContain(Operation.SYNC_DIRECTORY);
    assertThat(fixture.state.snapshots).isEqualTo(snapshots + 1);
    assertThat(fixture.files(".index")).hasSize(1);
  }

  @Test
  void callersThatArriveDuringAnFsyncShareTheNext() throws IOException {
    List<Future<Void>> flushes = new ArrayList<>();
    for (int i = 0; i < 50; i++) {
      fixture.append(1, 100);
      flushes.add(fixture.log.flush());
    }
    fixture.await(flushes.get(0));
    assertThat(fixture.log.syncedOffset()).isEqualTo(2);
    assertThat(flushes.get(1).isComplete()).isFalse();

    fixture.await(Future.all(flushes));
    assertThat(Collections.frequency(operations, Operation.SYNC)).isEqualTo(2);
    assertThat(fixture.log.syncedOffset()).isEqualTo(51);
    assertThat(fixture.log.needsFlush()).isFalse();
  }

  @Test
  void flushesBackToBackDoNotEachTakeASnapshot() throws IOException {
    int snapshots = fixture.state.snapshots;
    for (int i = 0; i < 100; i++) {
      fixture.nowMs++;
      fixture.append(1, 10_000);
      fixture.flush();
    }
    assertThat(fixture.state.snapshots).isEqualTo(snapshots);

    fixture.tick(1000);
    assertThat(fixture.state.snapshots).as("a quiet log catches up").isEqualTo(snapshots + 1);
  }

  @Test
  void aFailedFsyncTakesTheLogOfflineForGood() throws IOException {
    fixture.append(1, 100);
    disk.failSyncs(true);
    assertThat(fixture.workers.finish(fixture.log.flush()).cause())
        .hasMessage("Input/output error");
    disk.failSyncs(false);

    assertThat(fixture.log.failure()).hasMessage("Input/output error");
    assertThat(fixture.log.flush().failed()).isTrue();
    assertThat(fixture.log.syncedOffset()).isEqualTo(1);
    assertThatThrownBy(() -> fixture.append(1, 100)).hasMessageContaining("offline");
    assertThat(fixture.workers.finish(fixture.log.close()).failed()).isTrue();
    assertThat(disk.openFiles()).isZero();
  }

  @Test
  void aFullDiskRefusesAppendsButFlushesAndReads() throws IOException {
    fixture.nowMs += 1000;
    fixture.append(10, 20_000);
    disk.setCapacity(disk.usedBytes() + 30);
    assertThatThrownBy(() -> fixture.append(1, 100)).hasMessage("No space left on device");
    assertThat(fixture.sizeOf(fixture.segment(0))).isEqualTo(fixture.log.sizeBytes());
    fixture.flush();
    assertThat(fixture.log.failure()).isNull();
    fixture.assertHoldsAllAppended();

    disk.makeRoom();
    fixture.append(1, 100);
    fixture.flush();
    disk.crash();
    fixture.open().assertHoldsAllAppended();
  }
}
