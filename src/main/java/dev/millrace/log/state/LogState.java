package dev.millrace.log.state;

import dev.millrace.log.format.BatchBoundary;
import dev.millrace.log.format.Checkpoint;
import dev.millrace.log.format.CompactionCheckpoint;
import dev.millrace.log.format.LeaderEpochHistory;
import dev.millrace.log.format.LogFolder;
import dev.millrace.log.format.LogSnapshot;
import dev.millrace.log.format.RecoveryPoint;
import dev.millrace.log.format.UnappliedRange;
import dev.millrace.log.segment.DamagedRange;
import dev.millrace.log.segment.DirtySegment;
import dev.millrace.log.segment.LogSegments;
import dev.millrace.log.segment.Segment;
import dev.millrace.log.segment.SharedFile;
import dev.millrace.log.util.InvariantViolation;
import dev.millrace.record.Batch;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The in-memory state of one open log: its segments, leader epochs, recovery point and state
 * machine. Each change is one method here, which updates all of them together. The callers do the
 * file I/O that goes with it. Used only on the log's event loop, except for {@link #folder}.
 *
 * <p>{@link LogSegments}, {@link FlushTracker}, {@link DurabilityTracker} and {@link
 * LeaderEpochCache} state the invariants. A change that would break one takes the log offline and
 * throws {@link InvariantViolation}. Each check comes before the files change, so a restart
 * recovers the log as it was.
 */
public final class LogState {
  private final LogFolder folder;
  private final LogStateMachine stateMachine;
  private final LogSegments segments;
  private final LeaderEpochCache epochs;
  private final FlushTracker flushes;
  private final DurabilityTracker durability = new DurabilityTracker();
  private final RewriteTracker rewrites = new RewriteTracker();
  private final LogStatus status;
  private final KnownDamage damage;

  /** Never past the log end offset. */
  private CompactionCheckpoint compactionCheckpoint;

  /** Whether the list of segments or the log start offset has changed since the last snapshot. */
  private boolean segmentsChanged;

  /** The latest time that the owner has passed in. */
  private long nowMs;

  /**
   * Starts from what recovery found. If that breaks an invariant, the log starts offline.
   *
   * @param folderUnused whether the folder has no segment, checkpoint or snapshot
   */
  public LogState(
      LogFolder folder,
      LogStateMachine stateMachine,
      LogSegments segments,
      LeaderEpochHistory epochHistory,
      RecoveryPoint recoveryPoint,
      CompactionCheckpoint compactionCheckpoint,
      boolean folderUnused,
      long nowMs) {
    this.folder = folder;
    this.stateMachine = stateMachine;
    this.segments = segments;
    this.compactionCheckpoint = compactionCheckpoint.within(segments.endOffset());
    this.nowMs = nowMs;
    epochs = new LeaderEpochCache(epochHistory.from(segments.startOffset()), segments.endOffset());
    flushes = new FlushTracker(recoveryPoint, segments.endOffset(), folderUnused);
    status = new LogStatus(folder.path());
    damage = new KnownDamage(segments.startOffset());
    try {
      segments.checkInvariants();
      FlushTracker.checkWithinLog(recoveryPoint, segments.endOffset());
    } catch (InvariantViolation violation) {
      status.takeOffline(violation);
    }
  }

  public LogFolder folder() {
    return folder;
  }

  public LogStateMachine stateMachine() {
    return stateMachine;
  }

  public LogStatus status() {
    return status;
  }

  public KnownDamage damage() {
    return damage;
  }

  public long startOffset() {
    return segments.startOffset();
  }

  public long endOffset() {
    return segments.endOffset();
  }

  public long sizeBytes() {
    return segments.sizeBytes();
  }

  public long appendedBytes() {
    return segments.appendedBytes();
  }

  /** A read-only view, oldest first. */
  public List<Segment> segments() {
    return segments.all();
  }

  public Segment firstSegment() {
    return segments.first();
  }

  public Segment activeSegment() {
    return segments.active();
  }

  /**
   * The index in {@link #segments} of the segment that holds this offset, or 0 if none is so old.
   */
  public int segmentIndexOf(long offset) {
    return segments.indexOf(offset);
  }

  public Segment segmentAt(long offset) {
    return segments.all().get(segments.indexOf(offset));
  }

  /** The segments with any offset in this range. */
  public List<Segment> segmentsBetween(long fromOffset, long upToOffset) {
    return segments.between(fromOffset, upToOffset);
  }

  public LeaderEpochHistory epochs() {
    return epochs.history();
  }

  /** Where the next append goes, unless it starts a segment. */
  public RecoveryPoint endPoint() {
    Segment active = activeSegment();
    return new RecoveryPoint(active.baseOffset(), active.size(), active.endOffset());
  }

  public RecoveryPoint recoveryPoint() {
    return flushes.recoveryPoint();
  }

  /** Everything before this point survives a power cut, in the segments or the write-ahead log. */
  public RecoveryPoint durablePoint() {
    return durability.durablePoint(flushes.flushedWrites(), recoveryPoint());
  }

  public long durableOffset() {
    return Math.max(startOffset(), durablePoint().offset());
  }

  /** Numbers the writes to the segments since the log was opened, the failed ones too. */
  public long writes() {
    return flushes.writes();
  }

  /** The writes up to this one are before the recovery point. */
  public long flushedWrites() {
    return flushes.flushedWrites();
  }

  /** The writes up to this one are before the {@link #durablePoint}. */
  public long durableWrites() {
    return durability.durableWrites(flushes.flushedWrites());
  }

  public CompactionCheckpoint compactionCheckpoint() {
    return compactionCheckpoint;
  }

  public long nowMs() {
    return nowMs;
  }

  /** Moves the log's clock, which dates appends and drives retention and compaction. */
  public void updateClock(long newNowMs) {
    nowMs = newNowMs;
  }

  /** Frees the in-memory index of the batches that may have left the page cache. */
  public void expireRecentBatches() {
    segments.expireRecentBatches(nowMs);
  }

  /** Evicts the aborted transactions whose records retention or compaction has removed. */
  public void evictObsoleteAborts() {
    stateMachine.evictAbortsBelow(Math.max(startOffset(), compactionCheckpoint.offset()));
  }

  // Appending: validateAppend, perhaps roll and beginCreateFile, beginWrite, the write, and append.

  /**
   * Checks that these batches, at least one, can follow the log's end, and returns their size. A
   * batch with wrong offsets, which would later read as damage, is rejected with {@code
   * IllegalArgumentException}.
   */
  public long validateAppend(List<ByteBuf> batches) {
    long bytes = 0;
    long offset = endOffset();

    for (int i = 0; i < batches.size(); i++) {
      ByteBuf buffer = batches.get(i);
      Batch header = Batch.of(buffer);
      long nextOffset = header.nextOffset();
      if (header.baseOffset() < offset
          || nextOffset <= header.baseOffset()
          || header.size() != buffer.readableBytes()) {
        throw new IllegalArgumentException(
            "The batch at offset " + header.baseOffset() + " cannot follow offset " + offset);
      }

      offset = nextOffset;

      bytes += buffer.readableBytes();
    }
    try {
      epochs.checkAppend(Batch.of(batches.get(0)), startOffset(), endOffset());
    } catch (InvariantViolation violation) {
      throw takeOffline(violation);
    }
    return bytes;
  }

  /** Starts a new active segment, unless the current one is empty. */
  public void roll() {
    segmentsChanged |= segments.roll();
  }

  /** Whether the next write is the first to this folder. */
  public boolean isFolderUnused() {
    return flushes.isFolderUnused();
  }

  /** The active segment's file is about to be created, so the next flush must fsync the folder. */
  public void beginCreateFile() {
    flushes.beginCreateFile();
  }

  /**
   * The active segment's file is about to be written to, and then needs a flush even if that fails.
   */
  public void beginWrite(SharedFile handle) {
    flushes.beginWrite();
    segments.beginWrite(handle);
  }

  /** Adds a validated batch that has been written to the active segment. */
  public void append(Batch header) {
    segments.append(header, nowMs);
    epochs.append(header);
    stateMachine.apply(header, nowMs);
  }

  /**
   * Moves the log end over offsets of one epoch that are missing, and starts a segment there. The
   * log must be flushed, and its next flush must be durable before anything is appended.
   */
  public void skip(UnappliedRange skipped, @Nullable Integer epoch) {
    Segment active = activeSegment();
    var missing =
        new DamagedRange(
            folder.segment(active.baseOffset()),
            active.end(),
            new BatchBoundary(skipped.toOffset(), active.size()));
    if (epoch != null) {
      epochs.skip(epoch, endOffset());
    }
    damage.addUnapplied(skipped);
    damage.add(missing);
    flushes.beginCreateFile();
    segments.skip(missing, nowMs);
    roll();
  }

  /** Records damage that a worker has found. Reads then stop short of it, however recent it is. */
  public void addDamage(DamagedRange found) {
    damage.add(found);
    segmentAt(found.from().offset()).dropRecentBatches();
  }

  /** A repair has found a batch whose epoch the history lacks. */
  public void restoreEpoch(Batch header) {
    epochs.restore(header);
  }

  /** The write-ahead log has synced this write, which ends here. */
  public void completeLoggedWrite(long write, RecoveryPoint end) {
    durability.onLogged(write, end, flushes.flushedWrites());
  }

  // Flushing: beginFlush, the fsyncs, and completeFlush or abortFlush. One flush runs at a time.

  public boolean needsFlush() {
    return flushes.needsFlush();
  }

  public boolean hasWritesAfter(PendingFlush flush) {
    return flushes.hasWritesAfter(flush);
  }

  /**
   * Hands every write so far to a flush.
   *
   * @param allSegments whether to look below the recovery point too, where segments that were
   *     replayed or compacted still have index entries to write
   */
  public PendingFlush beginFlush(boolean allSegments) {
    List<DirtySegment> dirty = segments.beginFlush(allSegments ? 0 : recoveryPoint().segmentBase());
    return flushes.beginFlush(dirty, checkpointAt(endPoint()));
  }

  /** Advances the recovery point over what the flush has made durable. */
  public void completeFlush(PendingFlush flush) {
    try {
      flushes.completeFlush(flush, endOffset());
    } catch (InvariantViolation violation) {
      throw takeOffline(violation);
    }
    durability.onFlushed(flushes.flushedWrites());
  }

  /** Leaves the flush's work to the next. Only for a flush in which no fsync failed. */
  public void abortFlush(PendingFlush flush) {
    segments.abortFlush(flush.segments());
    flushes.abortFlush(flush);
  }

  /** The checkpoint that holds at present. */
  public Checkpoint checkpoint() {
    return checkpointAt(recoveryPoint());
  }

  public boolean segmentsChangedSinceSnapshot() {
    return segmentsChanged;
  }

  /** A snapshot up to the log's end. It may be stored only once the log is flushed that far. */
  public LogSnapshot takeSnapshot() {
    segmentsChanged = false;
    return snapshotOf(segments.all());
  }

  // Moving the log's bounds. Each method returns the segments that it removes.

  /** Checks what {@link #advanceStartTo} will, before the new start is stored. */
  public void validateStartOffset(long offset) {
    try {
      if (offset < startOffset()) {
        throw new InvariantViolation(
            "the log start offset never goes back", "from " + startOffset() + " to " + offset);
      }
      flushes.checkFlushedUpTo(offset, "log start offset");
    } catch (InvariantViolation violation) {
      throw takeOffline(violation);
    }
  }

  /** Advances the log start offset, at most to the recovery point. */
  public List<Segment> advanceStartTo(long offset) {
    validateStartOffset(offset);
    segmentsChanged |= offset > startOffset();
    epochs.truncateFromStart(offset);
    damage.retain(offset, endOffset());
    return segments.advanceStartTo(offset);
  }

  /**
   * Ends the log at a flushed boundary of one segment. The caller must rebuild the state machine.
   *
   * @param maxTimestampBefore the largest timestamp in the segment before the boundary
   */
  public List<Segment> truncateTo(Segment segment, BatchBoundary end, long maxTimestampBefore) {
    List<Segment> removed;
    try {
      flushes.checkFlushedUpTo(end.offset(), "truncation offset");
      removed = segments.truncateTo(segment, end, maxTimestampBefore);
    } catch (InvariantViolation violation) {
      throw takeOffline(violation);
    }
    rewrites.beginTruncation();
    epochs.truncateFromEnd(end.offset());
    damage.retain(startOffset(), end.offset());
    flushes.truncateTo(new RecoveryPoint(segment.baseOffset(), end.position(), end.offset()));
    compactionCheckpoint = compactionCheckpoint.within(end.offset());
    return removed;
  }

  /**
   * Makes this an empty log that starts at the offset, which may be above or below the old start.
   */
  public List<Segment> restartAt(long offset) {
    rewrites.beginTruncation();
    epochs.restartAt(offset);
    damage.restartAt(offset);
    flushes.restartAt(offset);
    compactionCheckpoint = CompactionCheckpoint.NONE;
    stateMachine.reset();
    segmentsChanged = false;
    return segments.restartAt(offset);
  }

  // Compaction: snapshotAfterSwap, beginSwap, the renames, replaceSegments if they succeed,
  // endSwap.

  /** How often the log has been truncated or had segments swapped since it was opened. */
  public int rewrites() {
    return rewrites.count();
  }

  /**
   * Completes when the swap that may be replacing this offset's file ends. Null if there is none.
   */
  public @Nullable Future<Void> swapCovering(long offset) {
    return rewrites.swapCovering(offset);
  }

  /**
   * Checks that the compacted segment can replace its sources, and describes the log once it has.
   */
  public LogSnapshot snapshotAfterSwap(List<Segment> sources, Segment compacted) {
    try {
      return snapshotOf(segments.afterReplacing(sources, compacted));
    } catch (InvariantViolation violation) {
      throw takeOffline(violation);
    }
  }

  /** Holds back reads of the offsets up to the compacted segment's end, until {@link #endSwap}. */
  public void beginSwap(Segment compacted) {
    rewrites.beginSwap(compacted.endOffset());
  }

  public void replaceSegments(List<Segment> sources, Segment compacted) {
    try {
      segments.replace(sources, compacted);
    } catch (InvariantViolation violation) {
      throw takeOffline(violation);
    }
  }

  /** Even a swap that failed may have dropped the recent snapshot, so a new one is due. */
  public void endSwap() {
    segmentsChanged = true;
    rewrites.endSwap();
  }

  /** Adopts the checkpoint that a compaction pass has stored. */
  public void completeCompactionPass(CompactionCheckpoint stored) {
    compactionCheckpoint = stored;
  }

  private Checkpoint checkpointAt(RecoveryPoint point) {
    return new Checkpoint(point, startOffset(), segments.lastAppendMs());
  }

  private LogSnapshot snapshotOf(List<Segment> listed) {
    return new LogSnapshot(
        Segment.infos(listed), epochs.history(), ByteBuffer.wrap(stateMachine.snapshot()));
  }

  private InvariantViolation takeOffline(InvariantViolation violation) {
    status.takeOffline(violation);
    return violation;
  }
}
