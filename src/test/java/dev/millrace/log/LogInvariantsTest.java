package dev.millrace.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.disk.FakeDisk;
import dev.millrace.log.util.InvariantViolation;
import dev.millrace.record.CompressionCodec;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a broken invariant does to a log, and what must not count as one. */
class LogInvariantsTest {
  private static final int LEADER_EPOCH_AT = 12;

  private final FakeDisk disk = new FakeDisk(1);
  private final LogFixture fixture = LogFixture.on(disk, LogFixture.KEEP_ALL);

  @Test
  void anEpochThatGoesBackIsNotStoredAndTakesTheLogOfflineUntilItIsReopened() throws IOException {
    appendInEpoch(5);
    fixture.flush();
    long sizeBytes = fixture.sizeOf(fixture.segment(0));

    assertThatThrownBy(() -> appendInEpoch(4))
        .isInstanceOf(IOException.class)
        .hasMessage(
            "Invariant violated: leader epochs never go back (epoch 4 at offset 1 follows epoch 5)");

    assertThat(fixture.log.failure()).isInstanceOf(InvariantViolation.class);
    assertThat(fixture.sizeOf(fixture.segment(0))).isEqualTo(sizeBytes);
    assertThatThrownBy(() -> appendInEpoch(5)).hasMessageEndingWith("is offline");
    fixture.assertHoldsAllAppended();
    disk.kill();
    fixture.open();
    appendInEpoch(6);
    fixture.assertHoldsAllAppended();
  }

  @Test
  void theOtherLogsOfItsEventLoopContinue() throws IOException {
    var store = LogStores.withoutWal(disk, 2, fixture.workers);
    Log broken = open(store, "broken-0");
    Log other = open(store, "other-0");
    broken.append(List.of(batch(0, 5)), fixture.nowMs);
    assertThatThrownBy(() -> broken.append(List.of(batch(1, 4)), fixture.nowMs))
        .hasCauseInstanceOf(InvariantViolation.class);

    other.append(List.of(batch(0, 1)), fixture.nowMs);
    fixture.await(other.flush());

    assertThat(other.failure()).isNull();
    assertThat(other.syncedOffset()).isEqualTo(1);
  }

  @Test
  void truncationAllowsTheEpochThatIsLastAgainAndNoOlderOne() throws IOException {
    appendInEpoch(3);
    appendInEpoch(5);
    fixture.await(fixture.log.truncateTo(1));

    appendInEpoch(3);
    assertThatThrownBy(() -> appendInEpoch(2)).hasMessageContaining("follows epoch 3");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aLogWithoutRecordsTakesAnyEpoch(boolean restarted) throws IOException {
    appendInEpoch(5);
    fixture.await(restarted ? fixture.log.truncateFullyAndStartAt(1) : fixture.log.deleteBefore(1));

    appendInEpoch(2);

    assertThat(fixture.log.lastEpoch()).hasValue(2);
  }

  @Test
  void aDamagedEpochThatRecoveryCannotDetectDoesNotStopAppends() throws IOException {
    appendInEpoch(5);
    disk.kill();
    fixture.flip(fixture.segment(0), LEADER_EPOCH_AT + 1, 1);
    assertThat(fixture.open().log.lastEpoch()).hasValue(5 + (1 << 16));

    appendInEpoch(6);
    fixture.await(fixture.log.truncateTo(1));
    appendInEpoch(7);

    assertThat(fixture.log.failure()).isNull();
  }

  @Test
  void aFollowerCanCopyALogWithADamagedEpoch() throws IOException {
    fixture.log.append(List.of(batch(0, 5), batch(1, 1029), batch(2, 5)), fixture.nowMs);
    fixture.log.append(List.of(batch(3, 6)), fixture.nowMs);

    assertThat(fixture.log.endOffset()).isEqualTo(4);
  }

  @Test
  void aLogWithOverlappingSegmentFilesOpensOfflineUntilTheStrayOneIsRemoved() throws IOException {
    fixture.append(4, 10);
    fixture.close();
    fixture.overwrite(fixture.segment(2), 0, ByteBufUtil.getBytes(batch(2, 0)));
    fixture.flip(fixture.folder.resolve("checkpoint"), 0, 1);

    assertThat(fixture.open().log.failure())
        .hasMessage(
            "Invariant violated: segments are contiguous and ordered (segment 2 to 3 follows offset 4)");
    assertThatThrownBy(() -> fixture.append(1, 10)).hasMessageEndingWith("is offline");

    disk.kill();
    disk.delete(fixture.segment(2));
    assertThat(fixture.open().log.failure()).isNull();
    fixture.assertHoldsAllAppended();
  }

  @Test
  void theOwnerCanTakeALogOfflineAndTheFirstCauseStays() throws IOException {
    fixture.append(2, 10);
    var cause = new InvariantViolation("high watermark <= log end offset", "3, 2");

    fixture.log.takeOffline(cause);
    fixture.log.takeOffline(new IOException("later"));

    assertThat(fixture.log.failure()).isSameAs(cause);
    assertThat(fixture.log.needsFlush()).isFalse();
    assertThatThrownBy(() -> fixture.append(1, 10)).hasCause(cause);
    for (Future<Void> change :
        List.of(
            fixture.log.flush(),
            fixture.log.deleteBefore(1),
            fixture.log.truncateTo(1),
            fixture.log.truncateFullyAndStartAt(9))) {
      assertThat(fixture.workers.finish(change).cause()).isSameAs(cause);
    }
    fixture.assertHoldsAllAppended();
  }

  private void appendInEpoch(int epoch) throws IOException {
    fixture.epoch = epoch;
    fixture.append(1, 10);
  }

  private Log open(LogStore store, String name) {
    return fixture.await(
        store.open(
            LogStores.PARTITION,
            fixture.folder.resolveSibling(name),
            fixture.settings,
            new AppliedBatches(),
            fixture.nowMs));
  }

  private static ByteBuf batch(long offset, int epoch) {
    return StoredBatch.of(offset, epoch, CompressionCodec.NONE, 10, 1).bytes();
  }
}
