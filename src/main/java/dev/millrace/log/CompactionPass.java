package dev.millrace.log;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.function.Supplier;

/**
 * One pass of compaction: it learns the keys of the new records, and then rewrites the segments up
 * to there, oldest first. It runs on the loop, and has workers do one short step at a time.
 */
final class CompactionPass {
  private static final int MAX_MERGED = 64;

  private final Contents log;
  private final Chores chores;
  private final Swapper swapper;
  private final LogSettings settings;
  private final CompactionBudget budget;
  private final Sieve.Range range;
  private final EpochHistory epochs;
  private final Sieve sieve;
  private final Chores steps = new Chores();

  /** What is being read. Retention may take it away at any time. */
  private List<Segment> sources = List.of();

  private boolean stopped;
  private Future<Void> tidied = Future.succeededFuture();

  CompactionPass(
      Contents log,
      Chores chores,
      Swapper swapper,
      LogSettings settings,
      CompactionBudget budget,
      Sieve.Range range) {
    this.log = log;
    this.chores = chores;
    this.swapper = swapper;
    this.settings = settings;
    this.budget = budget;
    this.range = range;
    epochs = log.epochs;
    log.forgetSpentAborts(); // No reader may be told of one whose marker this pass removes.
    sieve =
        new Sieve(
            range,
            new KeyMap(budget.keyBytes()),
            epochs,
            log.state.neededHeaders(),
            new Outcomes(log, range.newFrom()));
  }

  /** A pass that is overtaken by events just ends, and leaves the rest to the next. */
  Future<Void> run() {
    sources =
        log.segments.stream()
            .filter(
                each ->
                    Math.max(each.baseOffset, range.newFrom())
                        < Math.min(each.endOffset, range.endOffset()))
            .toList();
    var walk = new SegmentWalk(log.folder, infos(), epochs, range.newFrom());
    return repeat(() -> sieve.step(walk, budget.stepBytes(), sieve::learn))
        .compose(learned -> rewriteAll())
        .compose(rewritten -> chore(this::save))
        .compose(saved -> tidied)
        .recover(
            failure -> {
              boolean overtaken = isOvertaken();
              return stop()
                  .compose(
                      unused ->
                          overtaken ? Future.succeededFuture() : Future.failedFuture(failure));
            });
  }

  /** Completes once the pass has left the folder for good. It waits for no chore. */
  Future<Void> stop() {
    if (!stopped) {
      stopped = true;
      tidied =
          steps
              .submit(this::discardDraft)
              .otherwiseEmpty(); // The next pass overwrites it, and recovery deletes it.
    }
    return tidied;
  }

  /** A swap that went wrong half way needs its files for recovery. */
  private Future<Void> discardDraft() {
    return log.failure != null
        ? Future.succeededFuture()
        : Blocking.run(budget.workers(), () -> SwapFiles.discardDraft(log.folder));
  }

  private Future<Void> rewriteAll() {
    Promise<Void> done = Promise.promise();
    rewriteFrom(0, done);
    return done.future();
  }

  private void rewriteFrom(long offset, Promise<Void> done) {
    sources = groupFrom(offset);
    if (sources.isEmpty()) {
      done.complete();
      return;
    }
    List<SegmentInfo> infos = infos();
    long startOffset = log.startOffset;
    var rewrite =
        new Rewrite(
            log.folder,
            infos,
            () -> new SegmentWalk(log.folder, infos, epochs, startOffset),
            sieve);
    repeat(() -> rewrite.step(budget.stepBytes()))
        .compose(
            written ->
                rewrite.hasDraft()
                    ? chore(() -> swapper.swap(sources, rewrite.result()))
                    : Future.succeededFuture())
        .onComplete(
            swapped -> rewriteFrom(infos.get(infos.size() - 1).endOffset(), done), done::fail);
  }

  /** As many segments as may become one. */
  private List<Segment> groupFrom(long offset) {
    List<Segment> group = new ArrayList<>();
    long bytes = 0;
    for (int i = Math.max(0, log.indexOf(offset)); i < log.segments.size() - 1; i++) {
      Segment next = log.segments.get(i);
      bytes += next.size;
      if (next.baseOffset >= sieve.learnedUpTo()
          || group.size() == MAX_MERGED
          || (!group.isEmpty() && !mayMerge(group.get(0), next, bytes))) {
        break;
      }
      group.add(next);
    }
    return group;
  }

  /** A segment expires with its newest record, so old ones must not keep joining new ones. */
  private boolean mayMerge(Segment first, Segment last, long bytes) {
    return bytes <= Math.min(settings.segmentBytes(), Integer.MAX_VALUE)
        && (settings.retentionMs() < 0
            || last.lastAppendMs - first.firstAppendMs
                <= Math.min(settings.segmentMs(), settings.retentionMs()));
  }

  private Future<Void> save() {
    var pass = new Compacted.Pass(sieve.learnedUpTo(), log.nowMs);
    return swapper.save(log.compacted.after(pass, sieve.firstTombstone()));
  }

  /** Runs the step until it says that there is no more. */
  private Future<Void> repeat(Callable<Boolean> step) {
    Promise<Void> done = Promise.promise();
    repeat(step, done);
    return done.future();
  }

  /** The rest is not among the steps, so that {@link #stop} does not wait for it. */
  private void repeat(Callable<Boolean> step, Promise<Void> done) {
    long readBefore = sieve.readBytes();
    budget.pace().beforeStep();
    steps
        .submit(() -> unlessOvertaken(() -> budget.workers().run(step)))
        .compose(more -> budget.pace().afterStep(sieve.readBytes() - readBefore).map(more))
        .onFailure(done::fail)
        .onSuccess(
            more -> {
              if (more) {
                repeat(step, done);
              } else {
                done.complete();
              }
            });
  }

  /** It counts as a step too, so that {@link #stop} does not take the draft from under it. */
  private Future<Void> chore(Supplier<Future<Void>> work) {
    return chores.submit(() -> steps.submit(() -> unlessOvertaken(work)));
  }

  private <T> Future<T> unlessOvertaken(Supplier<Future<T>> work) {
    return isOvertaken() ? Future.failedFuture(new CancellationException()) : work.get();
  }

  private boolean isOvertaken() {
    return stopped
        || log.closed
        || log.failure != null
        || (!sources.isEmpty() && sources.get(0).retired);
  }

  private List<SegmentInfo> infos() {
    return sources.stream().map(Segment::info).toList();
  }
}
