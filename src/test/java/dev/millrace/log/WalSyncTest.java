package dev.millrace.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.disk.FakeDisk;
import dev.millrace.disk.FakeDisk.Operation;
import dev.millrace.disk.RealDisk;
import dev.millrace.log.wal.WalReader;
import dev.millrace.model.PartitionId;
import dev.millrace.record.Batch;
import dev.millrace.record.CompressionCodec;
import dev.millrace.record.TransactionMarker;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a synced append costs, and what becomes of it when the disk fills or fails. */
class WalSyncTest {
  private static final Path FOLDER = Path.of("/data/logs/events-0");
  private final FakeDisk disk = new FakeDisk(1);
  private final List<String> syncs = new ArrayList<>();
  private LogFixture fixture;

  @BeforeEach
  void open() throws IOException {
    fixture = LogFixture.withWal(disk, FOLDER);
    disk.watch(
        (operation, path) -> {
          if (operation == Operation.SYNC) {
            syncs.add(path.toString().replaceAll(".*[./]", ""));
          }
        });
  }

  @Test
  void oneFsyncServesEveryLogOfALoopTurn() throws IOException {
    List<Log> logs = new ArrayList<>();
    for (int i = 1; i <= 20; i++) {
      var partition = new PartitionId(LogStores.PARTITION.topicId(), 100 + i);
      Path folder = FOLDER.resolveSibling("events-" + i);
      logs.add(
          fixture.await(
              fixture.store.open(partition, folder, fixture.settings, new AppliedBatches(), 0)));
    }
    for (int round = 0; round < 3; round++) {
      syncs.clear();
      for (Log log : logs) {
        log.append(List.of(StoredBatch.of(round, 0, CompressionCodec.NONE, 10, 1).bytes()), 0);
        assertThat(log.durableEndOffset()).isEqualTo(round);
      }
      fixture.workers.drain();
    }

    assertThat(syncs).containsExactly("wal");
    assertThat(logs).allMatch(log -> log.durableEndOffset() == 3);
  }

  @Test
  void aLargeAppendSyncsItsSegmentAndIsWrittenOnce() throws IOException {
    fixture.append(1, 6000);
    fixture.workers.drain();

    assertThat(syncs).containsExactly("log");
    assertThat(fixture.log.durableEndOffset()).isEqualTo(4);
  }

  @Test
  void aLoggedAppendWaitsForTheLargeOneBeforeIt() throws IOException {
    boolean wasLoggedFirst = false;
    for (int round = 0; round < 20; round++) {
      long end = fixture.log.endOffset();
      syncs.clear();
      fixture.append(1, 6000);
      fixture.append(1, 100);
      while (!syncs.contains("log")) {
        assertThat(fixture.log.durableEndOffset()).isEqualTo(end);
        assertThat(fixture.workers.step()).isTrue();
      }
      wasLoggedFirst |= syncs.contains("wal");
      fixture.workers.drain();
      assertThat(fixture.log.durableEndOffset()).isEqualTo(end + 2);
    }
    assertThat(wasLoggedFirst).isTrue();
  }

  @Test
  void filesAreReusedAndACleanStopLeavesNone() throws IOException {
    fixture.appendSynced(300);

    assertThat(fixture.walFiles()).hasSizeBetween(2, 4);
    assertThat(Collections.frequency(syncs, "log")).as("checkpoints").isBetween(5, 12);
    fixture.close();
    assertThat(fixture.walFiles()).isEmpty();
    assertThat(disk.openFiles()).isZero();
    powerCut().assertHoldsAllAppended();
  }

  @Test
  void aQuietLogIsFlushedInTimeAndSpareFilesAreGivenBack() throws IOException {
    fixture.appendSynced(100);
    for (int second = 0; second < 30; second++) {
      fixture.tick(1000);
    }

    assertThat(fixture.log.needsFlush()).isFalse();
    assertThat(fixture.walFiles()).hasSize(2);
  }

  @Test
  void aDiskWithLittleRoomGetsNoFileAndItsWritesAreFlushed() throws IOException {
    fixture.close();
    disk.setCapacity(disk.usedBytes() + 200_000);
    fixture.open().appendSynced(10);

    assertThat(fixture.walFiles()).isEmpty();
    powerCut().assertHoldsAllAppended();
  }

  @Test
  void aRefusedAppendCannotComeBackBehindALoggedOne() throws IOException {
    long end = fixture.log.endOffset();
    List<StoredBatch> refused =
        LongStream.range(end, end + 3)
            .mapToObj(offset -> StoredBatch.of(offset, 0, CompressionCodec.NONE, 100, 7))
            .toList();
    disk.setCapacity(disk.usedBytes() + 400);
    assertThatThrownBy(() -> fixture.log.append(StoredBatch.buffers(refused), fixture.nowMs))
        .hasMessage("No space left on device");
    disk.makeRoom();
    fixture.appendSynced(1);

    assertThat(syncs).as("the cut is synced").containsExactly("log");
  }

  @Test
  void whenItsOwnSyncFailsTheSegmentIsSyncedInstead() throws IOException {
    disk.watch((operation, path) -> disk.failSyncs(WalReader.isWalFile(path)));
    fixture.appendSynced(5);
    disk.watch((operation, path) -> disk.failSyncs(false));
    fixture.tick(1000);
    fixture.appendSynced(5);

    assertThat(fixture.log.failure()).isNull();
    assertThat(fixture.log.needsFlush()).as("it is in use again").isTrue();
    powerCut().assertHoldsAllAppended();
  }

  @Test
  void whenASegmentsSyncFailsItsEntriesAreKeptAndMendIt() throws IOException {
    fixture.appendSynced(5);
    disk.failSyncs(true);
    assertThat(fixture.workers.finish(fixture.log.flush()).failed()).isTrue();
    disk.failSyncs(false);
    fixture.workers.finish(fixture.log.close().eventually(fixture.store::close));
    disk.failWriteBack(fixture.segment(0), true);
    disk.kill();

    fixture.open().assertHoldsAllAppended();
    powerCut().assertHoldsAllAppended();
  }

  @Test
  void theFilesThatAnOfflineLogKeepsDoNotSlowTheOthers() throws IOException {
    var partition = new PartitionId(LogStores.PARTITION.topicId(), 100);
    Path folder = FOLDER.resolveSibling("healthy");
    Log healthy =
        fixture.await(
            fixture.store.open(partition, folder, fixture.settings, new AppliedBatches(), 0));
    disk.watch(
        (operation, path) -> {
          disk.failSyncs(path.startsWith(FOLDER));
          if (operation == Operation.SYNC && path.toString().endsWith(".log")) {
            syncs.add("log");
          }
        });
    for (int i = 0; i < 300; i++) {
      if (fixture.log.failure() == null) {
        fixture.append(1, 100);
      }
      healthy.append(List.of(StoredBatch.of(i, 0, CompressionCodec.NONE, 100, 1).bytes()), 0);
      fixture.workers.drain();
    }

    assertThat(fixture.log.failure()).isNotNull();
    assertThat(healthy.durableEndOffset()).isEqualTo(300);
    assertThat(syncs).hasSizeLessThan(30);
  }

  @Test
  void aListenerThatThrowsDoesNotStopLaterSyncs() throws IOException {
    fixture.log.setSyncListener(
        () -> {
          throw new IllegalStateException("planted");
        });
    fixture.append(1, 100);
    fixture.workers.drain();
    fixture.append(1, 100);
    fixture.workers.drain();

    assertThat(fixture.log.durableEndOffset()).isEqualTo(5);
  }

  @Test
  void aLargeAppendWhoseSyncFailedUnseenIsWrittenAgainByTheNextProcess() throws IOException {
    fixture.append(1, 6000);
    disk.failWriteBack(fixture.segment(0), false);
    disk.kill();
    fixture.open().await(fixture.log.syncRecovered());

    assertThat(fixture.log.durableEndOffset()).isEqualTo(4);
    powerCut().assertHoldsAllAppended();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aWriteErrorIsNotMissedBecauseTheFileWasClosed(boolean pagesAreGone) throws IOException {
    fixture.appendSynced(5);
    for (int i = 1; i <= 2; i++) {
      Log other =
          fixture.await(
              fixture.store.open(
                  LogStores.PARTITION,
                  FOLDER.resolveSibling("other-" + i),
                  LogFixture.KEEP_ALL,
                  new AppliedBatches(),
                  0));
      other.append(List.of(StoredBatch.of(0, 0, CompressionCodec.NONE, 10, 1).bytes()), 0);
    }
    disk.failWriteBack(fixture.segment(0), pagesAreGone);
    Future<Void> flush = fixture.workers.finish(fixture.log.flush());

    if (pagesAreGone) {
      assertThat(flush.cause()).hasMessageContaining("has lost what was written");
    } else {
      assertThat(flush.cause()).isNull();
    }
    powerCut().assertHoldsAllAppended();
  }

  @Test
  void aTopicThatOptsOutStillSyncsItsTransactions() throws IOException {
    fixture.log.configure(LogFixture.KEEP_ALL);
    fixture.append(2, 100);
    assertThat(fixture.log.durableEndOffset()).isEqualTo(5);
    ByteBuf marker = new TransactionMarker(7, (short) 0, true, 0, 1).toBatch(fixture.nowMs);
    Batch.of(marker).assignOffset(5, 0);
    fixture.append(new StoredBatch(marker, List.of(fixture.nowMs)));
    fixture.append(1, 100);

    assertThat(fixture.log.durableEndOffset()).isEqualTo(5);
    fixture.workers.drain();
    assertThat(fixture.log.durableEndOffset()).isEqualTo(7);
    assertThat(fixture.log.syncedOffset()).isEqualTo(6);
  }

  @Test
  void directWritesToARealDiskAreReplayed(@TempDir Path folder) throws IOException {
    LogFixture real = LogFixture.withWal(new RealDisk(), folder.resolve("events-0"));
    long flushedBytes = real.log.sizeBytes();
    real.appendSynced(20);
    real.shorten(real.segment(0), flushedBytes);

    real.open().assertHoldsAllAppended();
    real.close();
  }

  private LogFixture powerCut() {
    disk.loseAllThatIsNotSynced();
    disk.crash();
    return fixture.open();
  }
}
