package dev.millrace.log.compaction;

import dev.millrace.disk.DiskFile;
import dev.millrace.log.flush.LogFlusher;
import dev.millrace.log.format.Checkpoint;
import dev.millrace.log.format.CompactionCheckpoint;
import dev.millrace.log.format.LogSnapshot;
import dev.millrace.log.format.SwapFiles;
import dev.millrace.log.segment.OpenFiles;
import dev.millrace.log.segment.Segment;
import dev.millrace.log.segment.SharedFile;
import dev.millrace.log.state.LocalLog;
import dev.millrace.log.util.DiskTask;
import dev.millrace.model.Workers;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Makes the results of compaction part of the log. Its methods run as chores. */
public record SegmentSwapper(LocalLog log, OpenFiles files, Workers workers, LogFlusher flusher) {
  /**
   * The flush comes first, because a record may go only once the one that supersedes it is safe.
   */
  Future<Void> swap(List<Segment> sources, Segment result) {
    List<Segment> after = new ArrayList<>(log.segments);
    replace(after, sources, result);
    var snapshot =
        new LogSnapshot(
            after.stream().map(Segment::info).toList(),
            log.epochs,
            ByteBuffer.wrap(log.state.snapshot()));
    return flusher
        .flushNow(LogFlusher.SnapshotPolicy.ALWAYS)
        .compose(flushed -> swapFiles(sources, result, snapshot));
  }

  Future<Void> save(CompactionCheckpoint compacted) {
    return flusher
        .flushNow(LogFlusher.SnapshotPolicy.IF_DUE)
        .compose(flushed -> DiskTask.run(workers, () -> compacted.write(log.folder)))
        .andThen(saved -> log.compacted = saved.succeeded() ? compacted : log.compacted);
  }

  private Future<Void> swapFiles(List<Segment> sources, Segment result, LogSnapshot snapshot) {
    var swap = new SwapFiles(log.folder, result.baseOffset, result.endOffset);
    Checkpoint checkpoint = log.checkpointAt(log.flushed);
    Promise<Void> done = Promise.promise();
    log.swap = done.future();
    log.swapEndOffset = result.endOffset;
    log.rewrites++;
    // Open files are quick to delete. The slow part then comes after the chore, when they close.
    List<SharedFile> held = new ArrayList<>();
    return workers
        .run(
            () -> {
              for (Segment source : sources) {
                DiskFile file =
                    log.folder.disk().openExisting(log.folder.segment(source.baseOffset));
                held.add(new SharedFile(file, source, workers));
              }
              swap.commit(checkpoint, snapshot);
              return finish(swap);
            })
        .compose(
            failure -> {
              if (failure.isPresent()) {
                log.takeOffline(failure.get());
                return Future.<Void>failedFuture(failure.get());
              }
              sources.forEach(files::retire);
              replace(log.segments, sources, result);
              log.recount();
              return Future.succeededFuture();
            })
        .andThen(
            outcome -> {
              log.reshaped = true;
              held.forEach(SharedFile::release);
              done.complete();
            });
  }

  private static Optional<Exception> finish(SwapFiles swap) {
    try {
      swap.finish();
      return Optional.empty();
    } catch (IOException | RuntimeException halfDone) {
      return Optional.of(halfDone);
    }
  }

  private static void replace(List<Segment> segments, List<Segment> sources, Segment result) {
    int first = segments.indexOf(sources.get(0));
    segments.subList(first + 1, first + sources.size()).clear();
    segments.set(first, result);
  }
}
