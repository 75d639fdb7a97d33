package dev.millrace.log;

import dev.millrace.disk.Disk;
import dev.millrace.log.format.LogFolder;
import dev.millrace.log.recovery.LogRecovery;
import dev.millrace.log.segment.OpenFiles;
import dev.millrace.log.state.LogStateMachine;
import dev.millrace.log.wal.WalContext;
import dev.millrace.log.wal.WriteAheadLog;
import dev.millrace.model.PartitionId;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/**
 * Opens the logs of one event loop, which share its open files, its buffers and its write-ahead
 * log.
 */
public final class LogStore {
  private static final int STAGING_BYTES = 128 << 10;
  private static final int SCRATCH_BYTES = 16 << 10;

  /**
   * A parent folder that one worker is creating must not look ready to another before it is
   * durable.
   */
  private static final Object PARENTS = new Object();

  private final Disk disk;
  private final LogResources shared;

  /** Unreleased slices hold their files open beyond {@code maxOpenFiles}. */
  public LogStore(WalContext context, int maxOpenFiles) {
    disk = context.disk();
    shared =
        new LogResources(
            new OpenFiles(maxOpenFiles, context.workers()),
            context.workers(),
            new WriteAheadLog(context),
            ByteBuffer.allocateDirect(STAGING_BYTES),
            Unpooled.wrappedBuffer(ByteBuffer.allocateDirect(SCRATCH_BYTES)),
            context.syncNanos());
  }

  /**
   * Recovers the log in a folder, or creates one. The write-ahead log must have been replayed.
   * {@code state} must be new, and belongs to a worker until the future completes. A format of a
   * later release fails with {@code StartupException}.
   */
  public Future<Log> open(
      PartitionId partition, Path folder, LogSettings settings, LogStateMachine state, long nowMs) {
    return shared
        .workers()
        .run(
            () -> {
              createIfMissing(folder);
              return LogRecovery.run(new LogFolder(disk, folder), state, nowMs);
            })
        .map(recovered -> new Log(partition, recovered, settings, shared));
  }

  /** Call once a second. */
  public void maintain() {
    shared.wal().maintain();
  }

  /** Call once every log is closed. It never fails. */
  public Future<Void> close() {
    return shared.wal().close();
  }

  /** The folder's own directory entry is fsynced by the log's first flush. */
  private void createIfMissing(Path folder) throws IOException {
    if (!disk.exists(folder)) {
      synchronized (PARENTS) {
        disk.createDirectoriesDurably(Disk.folderOf(folder));
      }
      disk.createDirectories(folder);
    }
  }
}
