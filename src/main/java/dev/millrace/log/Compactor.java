package dev.millrace.log;

import io.vertx.core.Future;
import org.jspecify.annotations.Nullable;

/** Decides when a log is due for a pass of compaction, and how far that goes. */
final class Compactor {
  private static final long FIRST_PAUSE_MS = 5000;
  private static final long MAX_PAUSE_MS = 300_000;

  private final Contents log;
  private final Chores chores;
  private final Swapper swapper;

  private @Nullable CompactionPass running;

  /** Where the last pass would have ended, had it had room for all keys. */
  private long goalOffset;

  private long failedMs;
  private long pauseMs;

  Compactor(Contents log, Chores chores, Swapper swapper) {
    this.log = log;
    this.chores = chores;
    this.swapper = swapper;
  }

  /** Also seals the active segment, once its records have waited as long as they may. */
  boolean isDue(CompactionSettings settings, CompactionLimits limits) {
    long compacted = log.compacted.offset();
    Segment active = log.active();
    // A crash can undo the sealing of a segment that a pass had found nothing to remove from.
    if (log.nowMs - active.firstAppendMs > settings.maxLagMs() || active.baseOffset < compacted) {
      log.roll();
    }
    if (running != null || Math.abs(log.nowMs - failedMs) < pauseMs) {
      return false;
    }
    if (log.compacted.firstTombstone() < tombstonesBelow(settings, limits)) {
      return true;
    }
    int first = firstDirty();
    int end = endOfCleanable(settings, limits);
    if (first == end) {
      return false;
    }
    long dirtyBytes = bytesOf(first, end);
    return compacted < goalOffset
        || log.nowMs - log.segments.get(first).firstAppendMs > settings.maxLagMs()
        || dirtyBytes >= settings.minDirtyRatio() * (double) (bytesOf(0, first) + dirtyBytes);
  }

  /** Only when {@link #isDue}. */
  Future<Void> run(
      LogSettings shape,
      CompactionSettings settings,
      CompactionLimits limits,
      CompactionBudget budget) {
    long newFrom = Math.max(log.compacted.offset(), log.startOffset);
    goalOffset = Math.max(newFrom, log.segments.get(endOfCleanable(settings, limits)).baseOffset);

    var range =
        new Sieve.Range(log.startOffset, newFrom, goalOffset, tombstonesBelow(settings, limits));
    var pass = new CompactionPass(log, chores, swapper, shape, budget, range);
    running = pass;
    return pass.run()
        .andThen(
            outcome -> {
              running = null;
              failedMs = log.nowMs;
              pauseMs =
                  outcome.succeeded()
                      ? 0
                      : Math.min(Math.max(FIRST_PAUSE_MS, 2 * pauseMs), MAX_PAUSE_MS);
            });
  }

  /** Ends the pass that is under way, and completes once it has left the folder. */
  Future<Void> stop() {
    goalOffset = 0;
    return running == null ? Future.succeededFuture() : running.stop();
  }

  private long tombstonesBelow(CompactionSettings settings, CompactionLimits limits) {
    return Math.min(
        limits.tombstonesBelow(), log.compacted.offsetAged(settings.tombstoneMs(), log.nowMs));
  }

  private int firstDirty() {
    return Math.max(0, log.indexOf(log.compacted.offset()));
  }

  /** The index of the first dirty segment that must be left alone. */
  private int endOfCleanable(CompactionSettings settings, CompactionLimits limits) {
    int index = firstDirty();
    for (; index < log.segments.size() - 1; index++) {
      Segment segment = log.segments.get(index);
      if (segment.endOffset > limits.committedOffset()
          || (settings.minLagMs() > 0 && segment.ageMs(log.nowMs) < settings.minLagMs())) {
        break;
      }
    }
    return index;
  }

  private long bytesOf(int fromIndex, int toIndex) {
    return log.segments.subList(fromIndex, toIndex).stream().mapToLong(each -> each.size).sum();
  }
}
