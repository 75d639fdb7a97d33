package dev.millrace.log.recovery;

import dev.millrace.disk.DiskFile;
import dev.millrace.log.format.BatchBoundary;
import dev.millrace.log.format.LeaderEpochHistory;
import dev.millrace.log.format.LogFolder;
import dev.millrace.log.segment.BatchScanner;
import dev.millrace.log.segment.DamagedRange;
import dev.millrace.log.segment.SegmentExtent;
import dev.millrace.log.state.LogStateMachine;
import dev.millrace.record.Batch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Replays segment files for recovery: adds each batch to its segment, the epoch history and the
 * state machine.
 */
final class SegmentReplayer {
  private final LogFolder folder;
  private final LogStateMachine state;
  private final long startOffset;
  private final long nowMs;
  private final List<DamagedRange> damage = new ArrayList<>();
  private LeaderEpochHistory epochs;
  private long replayedBytes;

  SegmentReplayer(
      LogFolder folder,
      LogStateMachine state,
      LeaderEpochHistory epochs,
      long startOffset,
      long nowMs) {
    this.folder = folder;
    this.state = state;
    this.epochs = epochs;
    this.startOffset = startOffset;
    this.nowMs = nowMs;
  }

  LeaderEpochHistory epochs() {
    return epochs;
  }

  /** The ranges that lose records, and so were not replayed. */
  List<DamagedRange> damage() {
    return damage;
  }

  long replayedBytes() {
    return replayedBytes;
  }

  /** Reads up to an end that is known to have been stored. Damage is reported, and stays. */
  void readStored(
      SegmentExtent segment, @Nullable DiskFile file, BatchBoundary end, long appendedMs)
      throws IOException {
    if (file == null) {
      if (segment.endOffset() < end.offset()) {
        keepDamage(
            segment,
            new DamagedRange(folder.segment(segment.baseOffset()), segment.end(), end),
            appendedMs);
      }
      return;
    }
    BatchScanner scanner = scan(segment, file, end);
    while (readValid(segment, scanner, appendedMs) == BatchScanner.Step.DAMAGE) {
      keepDamage(segment, scanner.skipDamage(), appendedMs);
    }
  }

  /**
   * Reads up to the first bytes that are not a valid batch. If the recovery point is unknown, those
   * end the log only when no valid batch follows.
   */
  void readTail(SegmentExtent segment, DiskFile file, boolean recoveryPointUnknown)
      throws IOException {
    BatchScanner scanner = scanTail(segment, file, file.size());
    if (readValid(segment, scanner, nowMs) == BatchScanner.Step.DAMAGE && recoveryPointUnknown) {
      scanner = scanTail(segment, file, sizeWithoutTornTail(segment, file));
      while (readValid(segment, scanner, nowMs) == BatchScanner.Step.DAMAGE) {
        keepDamage(segment, scanner.skipDamage(), nowMs);
      }
    }
  }

  /**
   * The size at which the file ends with a valid batch. Near damage, a batch's validity depends on
   * the bytes after it. The next recovery will not see the truncated ones and must find the same
   * log, so the scan repeats without them until nothing more goes.
   */
  private long sizeWithoutTornTail(SegmentExtent segment, DiskFile file) throws IOException {
    long size = file.size();
    while (true) {
      long validEnd = segment.size();
      BatchScanner scanner = scanTail(segment, file, size);
      for (var step = scanner.next(); step != BatchScanner.Step.END; step = scanner.next()) {
        if (step == BatchScanner.Step.BATCH) {
          validEnd = scanner.after().position();
        } else {
          scanner.skipDamage();
        }
      }
      if (validEnd == size) {
        return size;
      }
      size = validEnd;
    }
  }

  private BatchScanner scanTail(SegmentExtent segment, DiskFile file, long size)
      throws IOException {
    return scan(segment, file, new BatchBoundary(BatchScanner.UNKNOWN_END, size));
  }

  private BatchScanner scan(SegmentExtent segment, DiskFile file, BatchBoundary end)
      throws IOException {
    Path path = folder.segment(segment.baseOffset());
    return new BatchScanner(path, file, segment.end(), end, LeaderEpochHistory.EMPTY);
  }

  private BatchScanner.Step readValid(SegmentExtent segment, BatchScanner scanner, long appendedMs)
      throws IOException {
    BatchScanner.Step step;
    while ((step = scanner.nextAfter(epochs.at(Long.MAX_VALUE))) == BatchScanner.Step.BATCH) {
      Batch header = scanner.header();
      segment.add(header, appendedMs);
      epochs = epochs.with(header);
      state.apply(header.isControl() ? scanner.loadBatch() : header, appendedMs);
      replayedBytes += header.size();
    }
    return step;
  }

  private void keepDamage(SegmentExtent segment, DamagedRange range, long appendedMs) {
    if (range.losesOffsetsFrom(startOffset)) {
      damage.add(range);
    } else if (range.losesOffsetsFrom(0)) {
      state.skipDeleted();
    }
    segment.skip(range, appendedMs);
  }
}
