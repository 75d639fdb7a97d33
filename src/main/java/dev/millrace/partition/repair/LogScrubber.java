package dev.millrace.partition.repair;

import dev.millrace.bus.Loop;
import dev.millrace.log.Log;
import dev.millrace.log.repair.LogScrub;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Checks every batch of one verticle's logs again and again, a short step at a time on a background
 * worker, so that damage is found while the other replicas are still sound.
 */
public final class LogScrubber {
  private static final Logger LOG = LoggerFactory.getLogger(LogScrubber.class);
  private static final int STEP_BYTES = 256 << 10;

  /** What opening a segment costs, whatever its size. */
  private static final int MIN_STEP_BYTES = 16 << 10;

  /** A log, and what to call it in a message. */
  public record NamedLog(String name, Log log) {}

  private final Loop loop;
  private final ScrubPace pace;
  private final DamageMeters meters;
  private final Supplier<List<NamedLog>> logs;

  /** The running pass has yet to finish these. */
  private Queue<NamedLog> waiting = new ArrayDeque<>(0);

  /** Of the first in {@link #waiting}. */
  private @Nullable LogScrub scrub;

  private long remainingBytes;
  private long pacedMs;

  public LogScrubber(
      Loop loop, ScrubPace pace, DamageMeters meters, Supplier<List<NamedLog>> logs) {
    this.loop = loop;
    this.pace = pace;
    this.meters = meters;
    this.logs = logs;
  }

  public void start() {
    loop.after(pace.firstPassMs(), this::beginPass);
  }

  /** Begins anywhere, so that a node that restarts often still gets to every log. */
  private void beginPass() {
    List<NamedLog> all = new ArrayList<>(logs.get());
    Collections.rotate(all, (int) loop.randomLong());
    waiting = new ArrayDeque<>(all);
    pacedMs = 0;
    record(0, all.stream().mapToLong(each -> each.log.sizeBytes()).sum());
    step();
  }

  private void step() {
    for (; !waiting.isEmpty(); waiting.remove()) {
      NamedLog next = waiting.element();
      LogScrub running = scrub != null ? scrub : next.log.scrub();
      scrub = running.isDone() ? null : running;
      if (scrub != null) {
        running
            .step(STEP_BYTES, loop.backgroundWorkers())
            .onFailure(
                cause -> LOG.error("{} could not be checked: {}", next.name, cause.toString()))
            .otherwise(0L)
            .onSuccess(this::onStepEnded);
        return;
      }
    }
    record(0, 0);
    loop.after(pace.restAfterMs(pacedMs), this::beginPass);
  }

  private void onStepEnded(long bytes) {
    record(bytes, Math.max(0, remainingBytes - bytes));
    long pauseMs = pace.msFor(Math.max(bytes, MIN_STEP_BYTES));
    pacedMs += pauseMs;
    loop.after(pauseMs, this::step);
  }

  private void record(long scrubbedBytes, long nowRemainingBytes) {
    meters.recordScrub(scrubbedBytes, nowRemainingBytes - remainingBytes);
    remainingBytes = nowRemainingBytes;
  }
}
