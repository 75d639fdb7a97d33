package dev.millrace.log.state;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.disk.FakeDisk;
import dev.millrace.log.AppliedBatches;
import dev.millrace.log.StoredBatch;
import dev.millrace.log.format.BatchBoundary;
import dev.millrace.log.format.CompactionCheckpoint;
import dev.millrace.log.format.LeaderEpochHistory;
import dev.millrace.log.format.LogFolder;
import dev.millrace.log.format.RecoveryPoint;
import dev.millrace.log.format.SegmentInfo;
import dev.millrace.log.segment.LogSegments;
import dev.millrace.log.segment.Segment;
import dev.millrace.log.segment.SegmentExtent;
import dev.millrace.log.util.InvariantViolation;
import dev.millrace.record.Batch;
import dev.millrace.record.CompressionCodec;
import java.nio.file.Path;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Breaks each invariant as a bug in a caller would. The log starts with segments 0, 2 and 4. */
class LogStateTest {
  private final LogState log = recovered(0, RecoveryPoint.startOf(0), segment(0, 0));

  @BeforeEach
  void appendFiveBatchesAndFlushFour() {
    for (int i = 0; i < 2; i++) {
      append();
      append();
      log.roll();
    }
    log.completeFlush(log.beginFlush(false));
    append();
  }

  @Test
  void theStartCannotPassTheRecoveryPoint() {
    assertViolates(
        () -> log.advanceStartTo(5),
        "log start offset <= recovery point (log start offset 5, recovery point 4)");
  }

  @Test
  void theStartCannotGoBack() {
    log.advanceStartTo(3);
    assertViolates(
        () -> log.advanceStartTo(2), "the log start offset never goes back (from 3 to 2)");
  }

  @Test
  void theEndCannotGoBelowTheStart() {
    log.advanceStartTo(3);
    assertViolates(
        () -> truncate(log.segmentAt(2), 2, 0),
        "first base offset <= log start offset <= log end offset (first base 2, start 3, end 2)");
  }

  @Test
  void truncationCannotAdvanceTheRecoveryPoint() {
    assertViolates(
        () -> truncate(log.segmentAt(4), 5, 70),
        "truncation offset <= recovery point (truncation offset 5, recovery point 4)");
  }

  @Test
  void truncationCannotExtendASegment() {
    assertViolates(
        () -> truncate(log.segmentAt(0), 3, 70),
        "a segment is truncated within its offsets (segment 0 to 2, truncated to 3)");
  }

  @Test
  void truncationCannotLeaveAGap() {
    assertViolates(
        () -> truncate(log.segmentAt(2), 3, 0),
        "segments are contiguous and ordered (segment 3 to 3 follows offset 2)");
  }

  @Test
  void aFlushThatOverlappedATruncationCannotComplete() {
    PendingFlush flush = log.beginFlush(false);
    truncate(log.segmentAt(2), 2, 0);
    assertViolates(
        () -> log.completeFlush(flush),
        "recovery point <= log end offset (recovery point 5, end 2)");
  }

  @Test
  void flushesCannotCompleteOutOfOrder() {
    PendingFlush earlier = log.beginFlush(false);
    append();
    log.completeFlush(log.beginFlush(false));
    assertViolates(
        () -> log.completeFlush(earlier),
        "a flush never moves the recovery point back (from 6 to 5)");
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 3})
  void aCompactedSegmentMustEndWhereItsSourcesDid(long endOffset) {
    assertViolates(
        () -> log.snapshotAfterSwap(List.of(log.segmentAt(0)), segment(0, endOffset)),
        "segments are contiguous and ordered (segment 2 to 4 follows offset " + endOffset + ")");
  }

  @Test
  void compactionCannotReplaceTheActiveSegment() {
    assertViolates(
        () -> log.replaceSegments(List.of(log.activeSegment()), segment(4, 5)),
        "compaction replaces only adjacent segments before the active one (sources [4], active segment 4)");
  }

  @Test
  void compactionCannotBringBackADeletedSegment() {
    List<Segment> deleted = log.advanceStartTo(2);
    assertViolates(
        () -> log.snapshotAfterSwap(deleted, segment(0, 2)),
        "compaction replaces only adjacent segments before the active one (sources [0], active segment 4)");
  }

  @Test
  void aLogThatIsRecoveredWithABrokenInvariantStartsOffline() {
    assertThat(
            recovered(0, RecoveryPoint.startOf(0), segment(0, 2), segment(3, 4)).status().failure())
        .hasMessageEndingWith("contiguous and ordered (segment 3 to 4 follows offset 2)");
    assertThat(recovered(3, RecoveryPoint.startOf(0), segment(0, 2)).status().failure())
        .hasMessageEndingWith("log start offset <= log end offset (first base 0, start 3, end 2)");
    assertThat(recovered(0, new RecoveryPoint(0, 100, 3), segment(0, 2)).status().failure())
        .hasMessageEndingWith("recovery point <= log end offset (recovery point 3, end 2)");
  }

  @Test
  void aRecoveredStartMayBePastAStaleRecoveryPointUntilTheFirstFlush() {
    LogState stale = recovered(1, RecoveryPoint.startOf(0), segment(0, 2));

    assertThat(stale.needsFlush()).isTrue();
    stale.completeFlush(stale.beginFlush(false));

    assertThat(stale.recoveryPoint().offset()).isEqualTo(2);
    assertThat(stale.status().isWritable()).isTrue();
  }

  @Test
  void anAbortedFlushLeavesItsFsyncsToTheNext() {
    PendingFlush aborted = log.beginFlush(false);
    log.abortFlush(aborted);

    assertThat(aborted.segments()).hasSize(1);
    assertThat(aborted.folderDirty()).isTrue();
    assertThat(log.needsFlush()).isTrue();
    assertThat(log.beginFlush(false)).isEqualTo(aborted);
  }

  private void assertViolates(ThrowingCallable change, String invariantAndValues) {
    List<Object> before = describe();
    assertThat(log.status().isWritable()).isTrue();

    assertThatThrownBy(change)
        .isInstanceOf(InvariantViolation.class)
        .hasMessage("Invariant violated: " + invariantAndValues)
        .isSameAs(log.status().failure());

    assertThat(describe()).as("the change has no effect").isEqualTo(before);
  }

  private List<Object> describe() {
    return List.of(Segment.infos(log.segments()), log.checkpoint(), log.epochs(), log.rewrites());
  }

  private void append() {
    if (log.activeSegment().size() == 0) {
      log.beginCreateFile();
    }
    log.beginWrite(log.activeSegment().share(null, null));
    log.append(Batch.of(StoredBatch.of(log.endOffset(), 0, CompressionCodec.NONE, 10, 1).bytes()));
  }

  private void truncate(Segment segment, long offset, long position) {
    log.truncateTo(segment, new BatchBoundary(offset, position), 1);
  }

  private static Segment segment(long baseOffset, long endOffset) {
    var info = new SegmentInfo(baseOffset, endOffset, 100 * (endOffset - baseOffset), 0, 0, 0);
    return new Segment(new SegmentExtent(info), false);
  }

  private static LogState recovered(long startOffset, RecoveryPoint point, Segment... segments) {
    return new LogState(
        new LogFolder(new FakeDisk(1), Path.of("/data/logs/events-0")),
        new AppliedBatches(),
        new LogSegments(List.of(segments), startOffset),
        LeaderEpochHistory.EMPTY,
        point,
        CompactionCheckpoint.NONE,
        false,
        0);
  }
}
