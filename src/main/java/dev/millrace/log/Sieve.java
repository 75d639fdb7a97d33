package dev.millrace.log;

import dev.millrace.record.Batch;
import dev.millrace.record.BatchFilter;
import dev.millrace.record.RecordCursor;
import java.io.IOException;
import java.util.OptionalInt;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Decides what one pass of compaction keeps. It first learns keys, and then sifts batches.
 *
 * <p>It carries out each transaction's marker: aborted records go, and committed ones become plain.
 * Nothing then depends on the marker, which goes when a tombstone in its place would.
 */
final class Sieve {
  /**
   * @param newFrom where the records begin that no pass has learned yet
   * @param tombstonesBelow at most {@code newFrom}: a tombstone never goes in the same pass as the
   *     records that it deletes, so no crash can leave them without it
   */
  record Range(long startOffset, long newFrom, long endOffset, long tombstonesBelow) {}

  private final Range range;
  private final KeyMap newest;
  private final EpochHistory epochs;
  private final Predicate<Batch> isNeededByState;
  private final Outcomes outcomes;

  private long readBytes;
  private long learnedUpTo;
  private long firstTombstone = Compacted.NO_TOMBSTONE;

  Sieve(
      Range range,
      KeyMap newest,
      EpochHistory epochs,
      Predicate<Batch> isNeededByState,
      Outcomes outcomes) {
    this.outcomes = outcomes;
    this.range = range;
    this.newest = newest;
    this.epochs = epochs;
    this.isNeededByState = isNeededByState;
    learnedUpTo = range.endOffset;
  }

  /** The visitor may pass its batches to {@link #learn} or {@link #sift}, and nobody else may. */
  boolean step(SegmentWalk walk, int maxBytes, SegmentWalk.Visitor visitor) throws IOException {
    return outcomes.step(
        walk,
        maxBytes,
        batch -> {
          readBytes += batch.size();
          return visitor.visit(batch);
        });
  }

  /** In all steps so far. */
  long readBytes() {
    return readBytes;
  }

  /** Says whether all of the batch's keys found room. If not, the pass ends before the rest. */
  boolean learn(Batch batch) {
    if (batch.isControl() || outcomes.isAborted(batch)) {
      return true;
    }
    for (var records = new RecordCursor(batch); records.next(); ) {
      Courtesy.giveWay(records.size());
      byte[] key = records.key();
      if (key != null && records.offset() >= range.newFrom && !newest.put(key, records.offset())) {
        learnedUpTo = records.offset();
        return false;
      }
    }
    return true;
  }

  long learnedUpTo() {
    return learnedUpTo;
  }

  /** The first of the tombstones and markers that were kept for now. */
  long firstTombstone() {
    return firstTombstone;
  }

  /**
   * What is left of the batch, which is the batch itself if nothing is taken out.
   *
   * @param isLast whether it ends a segment. Its header then stays, to lead readers over the gap
   */
  @Nullable Batch sift(Batch batch, boolean isLast) {
    if (batch.baseOffset() >= learnedUpTo) {
      return batch;
    }
    boolean beginsEpoch =
        !epochs.at(batch.baseOffset() - 1).equals(OptionalInt.of(batch.leaderEpoch()));
    boolean isNeeded = isLast || beginsEpoch || isNeededByState.test(batch);
    if (batch.isControl()) {
      return isNeeded || keepsTombstone(batch.baseOffset()) ? batch : null;
    }
    Batch left = BatchFilter.retain(batch, outcomes.isAborted(batch) ? any -> false : this::keeps);
    if (left.count() == 0 && !isNeeded) {
      return null;
    }
    return left.isTransactional() ? BatchFilter.outsideTransaction(left) : left;
  }

  private boolean keeps(RecordCursor record) {
    Courtesy.giveWay(record.size());
    long offset = record.offset();
    byte[] key = record.key();
    if (offset < range.startOffset || (key != null && newest.hasNewer(key, offset))) {
      return false;
    }
    return key == null || !record.isTombstone() || keepsTombstone(offset);
  }

  private boolean keepsTombstone(long offset) {
    if (offset < range.tombstonesBelow) {
      return false;
    }
    firstTombstone = Math.min(firstTombstone, offset);
    return true;
  }
}
