package dev.millrace.log.compaction;

import dev.millrace.log.flush.LogFlusher;
import dev.millrace.log.flush.SnapshotPolicy;
import dev.millrace.log.flush.WalFence;
import dev.millrace.log.format.Checkpoint;
import dev.millrace.log.format.CompactionCheckpoint;
import dev.millrace.log.format.LogSnapshot;
import dev.millrace.log.format.SwapFiles;
import dev.millrace.log.segment.OpenFiles;
import dev.millrace.log.segment.Segment;
import dev.millrace.log.segment.SharedFile;
import dev.millrace.log.state.LogState;
import dev.millrace.log.util.DiskTask;
import dev.millrace.model.Workers;
import io.vertx.core.Future;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Makes the results of compaction or repair part of the log. Each method runs as a task of the
 * log's executor.
 */
public record SegmentSwapper(
    LogState log, OpenFiles files, Workers workers, LogFlusher flusher, WalFence fence) {
  /**
   * Replaces the sources with the draft compacted from them. The flush comes first, because a
   * record may be removed only once the record that supersedes it is durable.
   */
  Future<Void> swap(List<Segment> sources, Segment compacted) {
    return swap(sources, compacted, () -> {});
  }

  /** {@code onReplaced} runs before the reads that waited for the swap. */
  public Future<Void> swap(List<Segment> sources, Segment compacted, Runnable onReplaced) {
    return fence
        .voidEntriesBelow(compacted.endOffset())
        .compose(
            fenced -> {
              LogSnapshot snapshot = log.snapshotAfterSwap(sources, compacted);
              return flusher
                  .flushNow(SnapshotPolicy.ALWAYS)
                  .compose(flushed -> swapFiles(sources, compacted, snapshot, onReplaced));
            });
  }

  /** Stores how far a pass has come, once the log is durable that far. */
  public Future<Void> saveCheckpoint(CompactionCheckpoint checkpoint) {
    return flusher
        .flushNow(SnapshotPolicy.IF_DUE)
        .compose(flushed -> DiskTask.run(workers, () -> checkpoint.write(log.folder())))
        .andThen(
            saved -> {
              if (saved.succeeded()) {
                log.completeCompactionPass(checkpoint);
              }
            });
  }

  private Future<Void> swapFiles(
      List<Segment> sources, Segment compacted, LogSnapshot snapshot, Runnable onReplaced) {
    var swap = new SwapFiles(log.folder(), compacted.baseOffset(), compacted.endOffset());
    Checkpoint checkpoint = log.checkpoint();
    log.beginSwap(compacted);
    // Deleting an open file is quick. The slow part, freeing its blocks, then follows this task.
    List<SharedFile> held = new ArrayList<>();
    return workers
        .run(
            () -> {
              for (Segment source : sources) {
                Path path = log.folder().segment(source.baseOffset());
                if (log.folder().disk().exists(path)) {
                  held.add(source.share(log.folder().disk().openExisting(path), workers));
                }
              }
              swap.commit(checkpoint, snapshot);
              return finish(swap);
            })
        .compose(
            failure -> {
              if (failure.isPresent()) {
                log.status().takeOffline(failure.get());
                return Future.<Void>failedFuture(failure.get());
              }
              sources.forEach(files::retire);
              log.replaceSegments(sources, compacted);
              onReplaced.run();
              return Future.succeededFuture();
            })
        .andThen(
            outcome -> {
              held.forEach(SharedFile::release);
              log.endSwap();
            });
  }

  /** A failure after the commit is returned, not thrown: only recovery can finish the swap then. */
  private static Optional<Exception> finish(SwapFiles swap) {
    try {
      swap.finish();
      return Optional.empty();
    } catch (IOException | RuntimeException halfDone) {
      return Optional.of(halfDone);
    }
  }
}
