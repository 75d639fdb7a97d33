package dev.millrace.log;

import dev.millrace.disk.DiskFile;
import dev.millrace.record.Batch;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The reading that recovery does: it extends segments, epochs and state by what the files hold. */
final class SegmentReplay {
  private static final Logger LOG = LoggerFactory.getLogger(Log.class);

  private final LogFolder folder;
  private final LogState state;
  private final long startOffset;
  private final long nowMs;
  private EpochHistory epochs;
  private long replayedBytes;

  SegmentReplay(
      LogFolder folder, LogState state, EpochHistory epochs, long startOffset, long nowMs) {
    this.folder = folder;
    this.state = state;
    this.epochs = epochs;
    this.startOffset = startOffset;
    this.nowMs = nowMs;
  }

  EpochHistory epochs() {
    return epochs;
  }

  long replayedBytes() {
    return replayedBytes;
  }

  /** Reads up to an end that is known to have been stored. Damage is reported, and stays. */
  void readStored(Segment segment, @Nullable DiskFile file, Boundary end, long appendedMs)
      throws IOException {
    if (file == null) {
      if (segment.endOffset < end.offset()) {
        keep(
            segment,
            new Damage(folder.segment(segment.baseOffset), segment.end(), end),
            appendedMs);
      }
      return;
    }
    BatchScanner scanner = scan(segment, file, end);
    while (readSound(segment, scanner, appendedMs) == BatchScanner.Step.DAMAGE) {
      keep(segment, scanner.skipDamage(), appendedMs);
    }
  }

  /**
   * Reads up to the first thing that is no batch. If it is not known what was flushed, that is the
   * end only when no sound batch follows.
   */
  void readTail(Segment segment, DiskFile file, boolean flushedUnknown) throws IOException {
    BatchScanner scanner = scan(segment, file, new Boundary(BatchScanner.UNKNOWN_END, file.size()));
    while (readSound(segment, scanner, nowMs) == BatchScanner.Step.DAMAGE && flushedUnknown) {
      Damage damage = scanner.skipDamage();
      if (damage.to().offset() == BatchScanner.UNKNOWN_END) {
        return;
      }
      keep(segment, damage, nowMs);
    }
  }

  private BatchScanner scan(Segment segment, DiskFile file, Boundary end) throws IOException {
    Path path = folder.segment(segment.baseOffset);
    return new BatchScanner(path, file, segment.end(), end, EpochHistory.EMPTY);
  }

  private BatchScanner.Step readSound(Segment segment, BatchScanner scanner, long appendedMs)
      throws IOException {
    BatchScanner.Step step = scanner.next();
    for (; step == BatchScanner.Step.BATCH; step = scanner.next()) {
      Batch header = scanner.header();
      segment.add(header, appendedMs);
      epochs = epochs.with(header);
      state.apply(header.isControl() ? scanner.loadBatch() : header, appendedMs);
      replayedBytes += header.size();
    }
    return step;
  }

  private void keep(Segment segment, Damage damage, long appendedMs) {
    if (damage.losesOffsetsFrom(startOffset)) {
      LOG.error("{}", damage.describe());
    } else if (damage.losesOffsetsFrom(0)) {
      state.skipDeleted();
    }
    segment.grow(damage.to().offset(), Math.max(segment.size, damage.to().position()), appendedMs);
  }
}
