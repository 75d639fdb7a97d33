package dev.millrace.log;

import dev.millrace.disk.DiskFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.OptionalLong;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Works out what a log's folder holds, on a worker. It starts from the latest snapshot and reads
 * what follows. Before the flushed point, what cannot be read is damage, and stays. After it, the
 * first thing that cannot be read is where the log ends.
 */
final class Recovery {
  private static final Logger LOG = LoggerFactory.getLogger(Log.class);

  record Result(Contents contents, Flusher.Start start) {}

  private final LogFolder folder;
  private final LogState state;
  private final long nowMs;
  private final NavigableSet<Long> files;
  private final CheckpointFiles.Saved saved;
  private final @Nullable Snapshot snapshot;
  private final List<Segment> segments = new ArrayList<>();
  private final long startOffset;
  private final FlushPoint flushed;
  private final SegmentReplay replay;

  /** Without a checkpoint, anything may have been flushed, and nothing sound may be cut. */
  private boolean flushedUnknown;

  private OptionalLong firstMissingOffset = OptionalLong.empty();

  static Result run(LogFolder folder, LogState state, long nowMs) throws IOException {
    List<Path> entries = folder.disk().list(folder.path());
    NavigableSet<Long> restarts = LogFolder.offsetsIn(entries, LogFolder.RESTART);
    if (!restarts.isEmpty()) {
      folder.restartAt(restarts.last());
      entries = folder.disk().list(folder.path());
    }
    Compacted compacted = Compacted.read(folder);
    if (SwapFiles.recover(folder, entries)) {
      entries = folder.disk().list(folder.path());
    }
    Result result = new Recovery(folder, state, entries, nowMs).recover();
    Contents log = result.contents();
    log.compacted = compacted.within(log.endOffset());
    Compacted.forgetIfPast(log.endOffset(), folder);
    return result;
  }

  private Recovery(LogFolder folder, LogState state, List<Path> entries, long nowMs)
      throws IOException {
    this.folder = folder;
    this.state = state;
    this.nowMs = nowMs;
    files = LogFolder.offsetsIn(entries, LogFolder.SEGMENT);
    saved = folder.checkpoints().read();
    snapshot = restored(Snapshot.later(saved.recent(), saved.durable()), state, folder);
    flushedUnknown = saved.checkpoint() == null && !folder.checkpoints().isOnlyAnnounced();
    startOffset =
        startOffset(LogFolder.offsetsIn(entries, LogFolder.START), saved, snapshot, files);
    flushed = flushedPoint(startOffset, saved, snapshot, files);
    EpochHistory epochs = snapshot == null ? EpochHistory.EMPTY : snapshot.epochs();
    replay = new SegmentReplay(folder, state, epochs, startOffset, nowMs);
  }

  /** A snapshot whose state cannot be read is as good as none: the segments have the answers. */
  private static @Nullable Snapshot restored(
      @Nullable Snapshot snapshot, LogState state, LogFolder folder) {
    try {
      if (snapshot != null) {
        snapshot.restore(state);
      }
      return snapshot;
    } catch (IllegalArgumentException unreadable) {
      LOG.warn("{} is read without its snapshot: {}", folder.path(), unreadable.getMessage());
      state.reset();
      return null;
    }
  }

  static long startOffset(
      NavigableSet<Long> marked,
      CheckpointFiles.Saved saved,
      @Nullable Snapshot snapshot,
      NavigableSet<Long> files) {
    if (saved.checkpoint() != null) {
      marked.add(saved.checkpoint().startOffset());
    }
    if (snapshot != null) {
      marked.add(snapshot.segments().get(0).baseOffset());
    }
    return !marked.isEmpty() ? marked.last() : files.isEmpty() ? 0 : files.first();
  }

  static FlushPoint flushedPoint(
      long startOffset,
      CheckpointFiles.Saved saved,
      @Nullable Snapshot snapshot,
      NavigableSet<Long> files) {
    List<FlushPoint> points = new ArrayList<>();
    if (saved.checkpoint() != null) {
      points.add(saved.checkpoint().flushed());
    }
    if (snapshot != null) {
      points.add(snapshot.point());
    }
    // The start only ever moves over flushed batches, which a stale checkpoint may not know.
    Long holdsStart = files.floor(startOffset);
    if (holdsStart != null) {
      points.add(FlushPoint.startOf(holdsStart));
    }
    return points.stream().reduce(FlushPoint::orLater).orElse(FlushPoint.startOf(startOffset));
  }

  private Result recover() throws IOException {
    if (flushedUnknown && !files.isEmpty()) {
      LOG.warn("{} has no readable checkpoint; every sound batch is kept", folder.path());
    }
    NavigableSet<Long> bases = new TreeSet<>(files);
    bases.add(flushed.segmentBase());
    if (snapshot == null) {
      bases.add(Math.min(startOffset, bases.first()));
      segments.add(Segment.empty(bases.first()));
    } else {
      snapshot.segments().forEach(info -> segments.add(new Segment(info)));
      reportMissing(segments.subList(0, segments.size() - 1));
    }
    readOn(bases);
    if (startOffset >= last().endOffset && startOffset > last().baseOffset) {
      segments.add(Segment.empty(startOffset));
    }
    return finish();
  }

  private void readOn(NavigableSet<Long> bases) throws IOException {
    while (true) {
      Segment segment = last();
      Long nextBase = bases.higher(segment.baseOffset);
      boolean exists = files.contains(segment.baseOffset);
      // A crash does not lose a file and keep one that was made later.
      flushedUnknown |= !exists && nextBase != null && segment.baseOffset >= flushed.segmentBase();
      long fileSize = 0;
      try (DiskFile file =
          exists ? folder.disk().openExisting(folder.segment(segment.baseOffset)) : null) {
        fileSize = file == null ? 0 : file.size();
        read(segment, file, fileSize, nextBase);
      }
      boolean stored = segment.baseOffset < flushed.segmentBase() || flushedUnknown;
      if (nextBase == null
          || (!stored && (segment.endOffset != nextBase || fileSize > segment.size))) {
        endAt(segment, fileSize);
        return;
      }
      segments.add(Segment.empty(nextBase));
    }
  }

  private void read(
      Segment segment, @Nullable DiskFile file, long fileSize, @Nullable Long nextBase)
      throws IOException {
    Checkpoint checkpoint = saved.checkpoint();
    // For want of the exact time of an append, a later one: records must not expire early.
    long flushedMs =
        checkpoint != null && checkpoint.flushed().equals(flushed)
            ? checkpoint.lastAppendMs()
            : nowMs;
    if (nextBase != null && segment.baseOffset < flushed.segmentBase()) {
      replay.readStored(segment, file, new Boundary(nextBase, fileSize), flushedMs);
      return;
    }
    if (segment.baseOffset == flushed.segmentBase()) {
      replay.readStored(
          segment, file, new Boundary(flushed.offset(), flushed.position()), flushedMs);
    }
    // Even with no new bytes: the last process may have cut the file, and died before the sync.
    segment.unsynced = file != null;
    if (nextBase != null && flushedUnknown) {
      replay.readStored(segment, file, new Boundary(nextBase, fileSize), nowMs);
    } else if (file != null && fileSize > segment.size) {
      replay.readTail(segment, file, flushedUnknown);
    }
  }

  /** Makes this the last segment, with a file that holds no more than was read. */
  private void endAt(Segment segment, long fileSize) throws IOException {
    Path path = folder.segment(segment.baseOffset);
    NavigableSet<Long> later = files.tailSet(segment.baseOffset, false);
    if (fileSize > segment.size || !later.isEmpty()) {
      LOG.warn(
          "Cutting a torn tail from {} at byte {}: {} bytes and {} later segments that were never"
              + " flushed. The log goes on at offset {}",
          path,
          segment.size,
          Math.max(0, fileSize - segment.size),
          later.size(),
          segment.endOffset);
      if (flushedUnknown) {
        folder.cutKeepingName(segment.baseOffset, segment.size, later);
      } else {
        folder.cut(segment.baseOffset, segment.size, later);
      }
      segment.unsynced = false;
    }
    if (fileSize < segment.size) {
      if (segment.endOffset > startOffset) {
        noteMissing(segment);
        LOG.error(
            "{} has {} of the {} bytes that were flushed. The log goes on at offset {}",
            path,
            fileSize,
            segment.size,
            segment.endOffset);
      }
      segments.add(Segment.empty(segment.endOffset));
    }
  }

  private void reportMissing(List<Segment> sealed) {
    for (Segment segment : sealed) {
      if (segment.endOffset > startOffset && !files.contains(segment.baseOffset)) {
        noteMissing(segment);
        Path path = folder.segment(segment.baseOffset);
        LOG.error("{}", new Damage(path, segment.info().start(), segment.end()).describe());
      }
    }
  }

  private void noteMissing(Segment segment) {
    firstMissingOffset =
        OptionalLong.of(Math.min(segment.baseOffset, firstMissingOffset.orElse(Long.MAX_VALUE)));
  }

  private Result finish() throws IOException {
    Contents log = new Contents(folder, state, segments, replay.epochs());
    log.nowMs = nowMs;
    log.firstMissingOffset = firstMissingOffset;
    log.dropBelow(startOffset);
    log.flushed = flushed.orLater(FlushPoint.startOf(log.first().baseOffset));
    log.virgin = files.isEmpty() && saved.checkpoint() == null && snapshot == null;
    if (log.endOffset() > log.flushed.offset()) {
      log.writes++;
    }
    NavigableSet<Long> leftOver = files.headSet(log.first().baseOffset, false);
    if (!leftOver.isEmpty()) {
      folder.sync(); // The start that condemns them may not be durable yet.
      for (long base : leftOver) {
        folder.deleteSegment(base);
      }
    }
    Snapshot durable = saved.durable();
    return new Result(
        log,
        new Flusher.Start(
            saved.checkpoint() != null,
            durable == null ? 0 : durable.point().offset(),
            snapshot == null ? 0 : snapshot.size(),
            replay.replayedBytes()));
  }

  private Segment last() {
    return segments.get(segments.size() - 1);
  }
}
