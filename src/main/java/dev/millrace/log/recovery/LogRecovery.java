package dev.millrace.log.recovery;

import dev.millrace.disk.DiskFile;
import dev.millrace.log.flush.RecoveredSnapshots;
import dev.millrace.log.format.BatchBoundary;
import dev.millrace.log.format.Checkpoint;
import dev.millrace.log.format.CheckpointFiles;
import dev.millrace.log.format.CompactionCheckpoint;
import dev.millrace.log.format.LeaderEpochHistory;
import dev.millrace.log.format.LogFolder;
import dev.millrace.log.format.LogSnapshot;
import dev.millrace.log.format.RecoveryPoint;
import dev.millrace.log.format.SwapFiles;
import dev.millrace.log.format.UnappliedRange;
import dev.millrace.log.segment.LogSegments;
import dev.millrace.log.segment.Segment;
import dev.millrace.log.segment.SegmentExtent;
import dev.millrace.log.state.LogState;
import dev.millrace.log.state.LogStateMachine;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Recovers a log from its folder, on a worker: loads the latest snapshot and replays the batches
 * that follow. Unreadable bytes before the recovery point are damage, and stay. After the recovery
 * point, the first unreadable bytes are a torn tail, and the log is truncated there.
 */
public final class LogRecovery {
  private static final Logger LOG = LoggerFactory.getLogger(LogRecovery.class);

  public record Result(LogState log, RecoveredSnapshots snapshots) {}

  private final LogFolder folder;
  private final LogStateMachine state;
  private final long nowMs;

  /** The base offsets of the segment files in the folder. */
  private final NavigableSet<Long> files;

  private final CheckpointFiles.Saved saved;
  private final @Nullable LogSnapshot snapshot;
  private final List<SegmentExtent> segments = new ArrayList<>();

  /** The segments whose files may have changes that are only in the page cache. */
  private final Set<SegmentExtent> needFsync = new HashSet<>();

  private final long startOffset;
  private final RecoveryPoint recoveryPoint;
  private final SegmentReplayer replayer;

  /** Without a checkpoint, anything may have been flushed, so no valid batch may be truncated. */
  private boolean recoveryPointUnknown;

  /** The base offsets of the segments whose files are missing, or shorter than they were. */
  private final Set<Long> incomplete = new HashSet<>();

  public static Result run(LogFolder folder, LogStateMachine state, long nowMs) throws IOException {
    List<Path> entries = folder.disk().list(folder.path());
    NavigableSet<Long> restarts = LogFolder.offsetsIn(entries, LogFolder.RESTART);
    if (!restarts.isEmpty()) {
      folder.restartAt(restarts.last());
      entries = folder.disk().list(folder.path());
    }
    CompactionCheckpoint compacted = CompactionCheckpoint.read(folder);
    if (SwapFiles.recover(folder, entries)) {
      entries = folder.disk().list(folder.path());
    }
    var recovery = new LogRecovery(folder, state, entries, nowMs);
    Result result = recovery.recover(compacted);
    new RecoveredDamage(result.log(), UnappliedRange.in(entries))
        .record(recovery.replayer.damage(), recovery.incomplete);
    CompactionCheckpoint.deleteIfPast(result.log().endOffset(), folder);
    for (long token : LogFolder.fencingTokensIn(entries)) {
      folder.deleteFencingToken(token); // The write-ahead log has been replayed and emptied.
    }
    return result;
  }

  private LogRecovery(LogFolder folder, LogStateMachine state, List<Path> entries, long nowMs)
      throws IOException {
    this.folder = folder;
    this.state = state;
    this.nowMs = nowMs;
    files = LogFolder.offsetsIn(entries, LogFolder.SEGMENT);
    saved = folder.checkpoints().read();
    snapshot = restored(LogSnapshot.later(saved.recent(), saved.durable()), state, folder);
    recoveryPointUnknown = saved.checkpoint() == null && !folder.checkpoints().isNeverFlushed();
    startOffset = findStartOffset(entries, saved, snapshot, files, recoveryPointUnknown);
    recoveryPoint = findRecoveryPoint(startOffset, saved, snapshot, files);
    LeaderEpochHistory epochs = snapshot == null ? LeaderEpochHistory.EMPTY : snapshot.epochs();
    replayer = new SegmentReplayer(folder, state, epochs, startOffset, nowMs);
  }

  /**
   * A snapshot whose state cannot be read is ignored: the state can be rebuilt from the segments.
   */
  private static @Nullable LogSnapshot restored(
      @Nullable LogSnapshot snapshot, LogStateMachine state, LogFolder folder) {
    try {
      if (snapshot != null) {
        state.restore(snapshot.stateBytes());
      }
      return snapshot;
    } catch (IllegalArgumentException unreadable) {
      LOG.warn("{} is read without its snapshot: {}", folder.path(), unreadable.getMessage());
      state.reset();
      return null;
    }
  }

  /**
   * The highest log start offset that a file records. Without one, a log that has lost its
   * checkpoint starts at its first segment, and one that never had a checkpoint at 0.
   */
  static long findStartOffset(
      List<Path> entries,
      CheckpointFiles.Saved saved,
      @Nullable LogSnapshot snapshot,
      NavigableSet<Long> files,
      boolean isCheckpointLost) {
    NavigableSet<Long> recorded = LogFolder.offsetsIn(entries, LogFolder.START);
    if (saved.checkpoint() != null) {
      recorded.add(saved.checkpoint().startOffset());
    }
    if (snapshot != null) {
      recorded.add(snapshot.segments().get(0).baseOffset());
    }
    if (!recorded.isEmpty()) {
      return recorded.last();
    }
    return isCheckpointLost && !files.isEmpty() ? files.first() : 0;
  }

  static RecoveryPoint findRecoveryPoint(
      long startOffset,
      CheckpointFiles.Saved saved,
      @Nullable LogSnapshot snapshot,
      NavigableSet<Long> files) {
    List<RecoveryPoint> points = new ArrayList<>();
    if (saved.checkpoint() != null) {
      points.add(saved.checkpoint().recoveryPoint());
    }
    if (snapshot != null) {
      points.add(snapshot.recoveryPoint());
    }
    // The start only moves over flushed batches, so it can be ahead of a stale checkpoint.
    Long holdsStart = files.floor(startOffset);
    if (holdsStart != null) {
      points.add(RecoveryPoint.startOf(holdsStart));
    }
    return points.stream().reduce(RecoveryPoint::max).orElse(RecoveryPoint.startOf(startOffset));
  }

  private Result recover(CompactionCheckpoint compacted) throws IOException {
    if (recoveryPointUnknown && !files.isEmpty()) {
      LOG.warn("{} has no readable checkpoint; every sound batch is kept", folder.path());
    }
    NavigableSet<Long> bases = new TreeSet<>(files);
    bases.add(recoveryPoint.segmentBase());
    if (snapshot == null) {
      if (startOffset < bases.first()) {
        // The first segment is missing, and its first batch may begin before the start.
        bases.add(0L);
      }
      segments.add(SegmentExtent.empty(bases.first()));
    } else {
      snapshot.segments().forEach(info -> segments.add(new SegmentExtent(info)));
      segments.subList(0, segments.size() - 1).stream()
          .map(SegmentExtent::baseOffset)
          .filter(base -> !files.contains(base))
          .forEach(incomplete::add);
    }
    replaySegments(bases);
    if (startOffset >= last().endOffset() && startOffset > last().baseOffset()) {
      segments.add(SegmentExtent.empty(startOffset));
    }
    return finish(compacted);
  }

  private void replaySegments(NavigableSet<Long> bases) throws IOException {
    while (true) {
      SegmentExtent segment = last();
      Long nextBase = bases.higher(segment.baseOffset());
      boolean exists = files.contains(segment.baseOffset());
      // A crash cannot lose a file and keep one that was created later. So a file that held offsets
      // past the recovery point went some other way, and the recovery point cannot be relied on.
      recoveryPointUnknown |=
          !exists
              && nextBase != null
              && segment.baseOffset() >= recoveryPoint.segmentBase()
              && nextBase != recoveryPoint.offset();
      long fileSize = 0;
      try (DiskFile file =
          exists ? folder.disk().openExisting(folder.segment(segment.baseOffset())) : null) {
        fileSize = file == null ? 0 : file.size();
        read(segment, file, fileSize, nextBase);
      }
      boolean stored = segment.baseOffset() < recoveryPoint.segmentBase() || recoveryPointUnknown;
      if (nextBase == null
          || (!stored && (segment.endOffset() != nextBase || fileSize > segment.size()))) {
        endAt(segment, fileSize);
        return;
      }
      if (fileSize < segment.size()) {
        incomplete.add(segment.baseOffset());
      }
      segments.add(SegmentExtent.empty(nextBase));
    }
  }

  private void read(
      SegmentExtent segment, @Nullable DiskFile file, long fileSize, @Nullable Long nextBase)
      throws IOException {
    Checkpoint checkpoint = saved.checkpoint();
    // The exact append time is unknown, so take a later one: records must not expire early.
    long flushedMs =
        checkpoint != null && checkpoint.recoveryPoint().equals(recoveryPoint)
            ? checkpoint.lastAppendMs()
            : nowMs;
    if (nextBase != null && segment.baseOffset() < recoveryPoint.segmentBase()) {
      replayer.readStored(segment, file, new BatchBoundary(nextBase, fileSize), flushedMs);
      return;
    }
    if (segment.baseOffset() == recoveryPoint.segmentBase()) {
      replayer.readStored(segment, file, recoveryPoint.boundary(), flushedMs);
    }
    // Even with no new bytes: the last process may have died between truncating and fsyncing.
    if (file != null) {
      needFsync.add(segment);
    }
    if (nextBase != null && recoveryPointUnknown) {
      replayer.readStored(segment, file, new BatchBoundary(nextBase, fileSize), nowMs);
    } else if (file != null && fileSize > segment.size()) {
      // The last process may have lost these bytes to a failed fsync that it never saw.
      file.writeAgain(segment.size(), fileSize);
      file.sync();
      replayer.readTail(segment, file, recoveryPointUnknown);
    }
  }

  /** Makes this the last segment, and truncates its file to what was read. */
  private void endAt(SegmentExtent segment, long fileSize) throws IOException {
    Path path = folder.segment(segment.baseOffset());
    NavigableSet<Long> later = files.tailSet(segment.baseOffset(), false);
    if (fileSize > segment.size() || !later.isEmpty()) {
      LOG.warn(
          "Cutting a torn tail from {} at byte {}: {} bytes and {} later segments that were never"
              + " flushed. The log goes on at offset {}",
          path,
          segment.size(),
          Math.max(0, fileSize - segment.size()),
          later.size(),
          segment.endOffset());
      if (recoveryPointUnknown) {
        folder.truncateKeepingFile(segment.baseOffset(), segment.size(), later);
      } else {
        folder.truncate(segment.baseOffset(), segment.size(), later);
      }
      needFsync.remove(segment);
    }
    if (fileSize < segment.size()) {
      if (segment.endOffset() > startOffset) {
        incomplete.add(segment.baseOffset());
        LOG.error(
            "{} has {} of the {} bytes that were flushed. The log goes on at offset {}",
            path,
            fileSize,
            segment.size(),
            segment.endOffset());
      }
      segments.add(SegmentExtent.empty(segment.endOffset()));
    }
  }

  private Result finish(CompactionCheckpoint compacted) throws IOException {
    var recovered =
        new LogSegments(
            segments.stream().map(each -> new Segment(each, needFsync.contains(each))).toList(),
            startOffset);
    boolean folderUnused = files.isEmpty() && saved.checkpoint() == null && snapshot == null;
    var log =
        new LogState(
            folder,
            state,
            recovered,
            replayer.epochs(),
            recoveryPoint.max(RecoveryPoint.startOf(recovered.first().baseOffset())),
            compacted,
            folderUnused,
            nowMs);
    NavigableSet<Long> leftOver = files.headSet(log.firstSegment().baseOffset(), false);
    if (!leftOver.isEmpty()) {
      folder.sync(); // The log start offset that deletes these segments may not be durable yet.
      for (long base : leftOver) {
        folder.deleteSegment(base);
      }
    }
    LogSnapshot durable = saved.durable();
    return new Result(
        log,
        new RecoveredSnapshots(
            saved.checkpoint() != null,
            durable == null ? 0 : durable.recoveryPoint().offset(),
            snapshot == null ? 0 : snapshot.size(),
            replayer.replayedBytes()));
  }

  private SegmentExtent last() {
    return segments.get(segments.size() - 1);
  }
}
