package dev.millrace.log.compaction;

import dev.millrace.log.LogSettings;
import dev.millrace.log.segment.Segment;
import dev.millrace.log.state.LocalLog;
import dev.millrace.log.util.SerialExecutor;
import io.vertx.core.Future;
import org.jspecify.annotations.Nullable;

/** Decides when a log is due for a pass of compaction, and how far that goes. */
public final class LogCompactor {
  private static final long FIRST_PAUSE_MS = 5000;
  private static final long MAX_PAUSE_MS = 300_000;

  private final LocalLog log;
  private final SerialExecutor executor;
  private final SegmentSwapper swapper;

  private @Nullable CompactionPass running;

  /** Where the last pass would have ended, had it had room for all keys. */
  private long targetOffset;

  private long failedMs;
  private long pauseMs;

  public LogCompactor(LocalLog log, SerialExecutor executor, SegmentSwapper swapper) {
    this.log = log;
    this.executor = executor;
    this.swapper = swapper;
  }

  /** Also seals the active segment, once its records have waited as long as they may. */
  public boolean isDue(CompactionSettings settings, CompactionLimits limits) {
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
    return compacted < targetOffset
        || log.nowMs - log.segments.get(first).firstAppendMs > settings.maxLagMs()
        || dirtyBytes >= settings.minDirtyRatio() * (double) (bytesOf(0, first) + dirtyBytes);
  }

  /** Only when {@link #isDue}. */
  public Future<Void> run(
      LogSettings logSettings,
      CompactionSettings settings,
      CompactionLimits limits,
      CompactionBudget budget) {
    long firstDirtyOffset = Math.max(log.compacted.offset(), log.startOffset);
    targetOffset =
        Math.max(firstDirtyOffset, log.segments.get(endOfCleanable(settings, limits)).baseOffset);

    var range =
        new CompactionFilter.Range(
            log.startOffset, firstDirtyOffset, targetOffset, tombstonesBelow(settings, limits));
    var pass = new CompactionPass(log, executor, swapper, logSettings, budget, range);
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
  public Future<Void> stop() {
    targetOffset = 0;
    return running == null ? Future.succeededFuture() : running.stop();
  }

  private long tombstonesBelow(CompactionSettings settings, CompactionLimits limits) {
    return Math.min(
        limits.tombstonesBelow(),
        log.compacted.offsetCompactedFor(settings.tombstoneMs(), log.nowMs));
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
