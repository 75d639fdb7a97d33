package dev.millrace.log.state;

import dev.millrace.log.format.Checkpoint;
import dev.millrace.log.format.RecoveryPoint;
import dev.millrace.log.segment.DirtySegment;
import dev.millrace.log.util.InvariantViolation;
import java.util.List;

/**
 * How much of a log is durable in its own files, and whether a flush has anything to do.
 *
 * <p>Invariants:
 *
 * <ul>
 *   <li>The recovery point is never past the log end offset, and only truncation moves it back.
 *   <li>The log start offset moves only up to the recovery point. Otherwise a power cut could leave
 *       a log that starts past its end. (Recovery can find an older recovery point, because the
 *       checkpoint is not fsynced. The first flush catches up.)
 * </ul>
 */
final class FlushTracker {
  private RecoveryPoint recoveryPoint;

  /** Counts writes, not offsets, because a failed write changes the file and not the log's end. */
  private long writes;

  /** The writes that flushes have covered. At most {@link #writes}. */
  private long flushedWrites;

  /** Whether the folder may have names that no flush, finished or running, covers. */
  private boolean folderDirty = true;

  /**
   * Whether no segment file has been created in the folder, which then has no checkpoint either.
   */
  private boolean folderUnused;

  FlushTracker(RecoveryPoint recovered, long endOffset, boolean folderUnused) {
    recoveryPoint = recovered;
    this.folderUnused = folderUnused;
    // What recovery found past the recovery point may be only in the page cache.
    writes = endOffset > recovered.offset() ? 1 : 0;
  }

  RecoveryPoint recoveryPoint() {
    return recoveryPoint;
  }

  long writes() {
    return writes;
  }

  long flushedWrites() {
    return flushedWrites;
  }

  boolean needsFlush() {
    return writes != flushedWrites;
  }

  boolean hasWritesAfter(PendingFlush flush) {
    return writes != flush.writes();
  }

  boolean isFolderUnused() {
    return folderUnused;
  }

  void beginCreateFile() {
    folderDirty = true;
    folderUnused = false;
  }

  void beginWrite() {
    writes++;
  }

  PendingFlush beginFlush(List<DirtySegment> segments, Checkpoint checkpoint) {
    var flush = new PendingFlush(segments, folderDirty, checkpoint, writes);
    folderDirty = false;
    return flush;
  }

  void completeFlush(PendingFlush flush, long endOffset) {
    RecoveryPoint reached = flush.checkpoint().recoveryPoint();
    checkWithinLog(reached, endOffset);
    if (reached.offset() < recoveryPoint.offset()) {
      throw new InvariantViolation(
          "a flush never moves the recovery point back",
          "from " + recoveryPoint.offset() + " to " + reached.offset());
    }
    recoveryPoint = reached;
    flushedWrites = flush.writes();
  }

  void abortFlush(PendingFlush flush) {
    folderDirty |= flush.folderDirty();
  }

  /** Moves the recovery point back to the new end of the log, which must be flushed already. */
  void truncateTo(RecoveryPoint end) {
    recoveryPoint = end;
  }

  /** The folder is being emptied, so nothing is left to flush. */
  void restartAt(long offset) {
    recoveryPoint = RecoveryPoint.startOf(offset);
    flushedWrites = writes;
    folderUnused = true;
  }

  /** Checks that the log may start, or be truncated, at this offset. */
  void checkFlushedUpTo(long offset, String offsetName) {
    if (offset > recoveryPoint.offset()) {
      throw new InvariantViolation(
          offsetName + " <= recovery point",
          offsetName + " " + offset + ", recovery point " + recoveryPoint.offset());
    }
  }

  static void checkWithinLog(RecoveryPoint point, long endOffset) {
    if (point.offset() > endOffset) {
      throw new InvariantViolation(
          "recovery point <= log end offset",
          "recovery point " + point.offset() + ", end " + endOffset);
    }
  }
}
