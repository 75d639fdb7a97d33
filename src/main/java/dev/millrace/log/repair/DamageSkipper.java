package dev.millrace.log.repair;

import dev.millrace.log.flush.LogFlusher;
import dev.millrace.log.flush.SnapshotPolicy;
import dev.millrace.log.format.Checkpoint;
import dev.millrace.log.format.UnappliedRange;
import dev.millrace.log.state.LogState;
import dev.millrace.log.util.DiskTask;
import dev.millrace.model.Workers;
import io.vertx.core.Future;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Lets a follower's log go on after offsets that its leader cannot read. */
public record DamageSkipper(LogState log, Workers workers, LogFlusher flusher) {
  /**
   * Runs as a task of the log's executor. The checkpoint is fsynced, because recovery takes missing
   * offsets after it for a torn tail, and would cut what follows them.
   */
  public Future<Void> skipTo(long offset, @Nullable Integer epoch, boolean isEpochHidden) {
    var skipped = new UnappliedRange(log.endOffset(), offset, isEpochHidden ? offset : 0);
    var unapplied = skipped.with(log.damage().unapplied());
    return flusher
        .flushNow(SnapshotPolicy.ALWAYS)
        .compose(
            flushed ->
                flusher.hasCheckpoint()
                    ? DiskTask.run(workers, () -> UnappliedRange.store(unapplied, log.folder()))
                    : Future.failedFuture(new IOException("The disk has no room for a checkpoint")))
        .compose(
            stored -> {
              log.skip(skipped, epoch);
              return flusher
                  .flushNow(SnapshotPolicy.DURABLY)
                  .compose(flushed -> storeCheckpoint())
                  .onFailure(log.status()::takeOffline);
            });
  }

  private Future<Void> storeCheckpoint() {
    Checkpoint checkpoint = log.checkpoint();
    return DiskTask.run(
        workers,
        () -> {
          log.folder().checkpoints().overwrite(checkpoint);
          log.folder().sync();
        });
  }
}
