package dev.millrace.log;

import dev.millrace.disk.Disk;
import dev.millrace.log.format.LogFolder;
import dev.millrace.log.recovery.LogRecovery;
import dev.millrace.log.segment.OpenFiles;
import dev.millrace.log.state.LogStateMachine;
import dev.millrace.model.Workers;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/** Opens the logs of one event loop, which share its open files and its buffers. */
public final class LogStore {
  private static final int STAGING_BYTES = 128 << 10;
  private static final int SCRATCH_BYTES = 16 << 10;

  /**
   * A parent folder that one worker is creating must not look ready to another before it is
   * durable.
   */
  private static final Object PARENTS = new Object();

  private final Disk disk;
  private final Workers workers;
  private final OpenFiles files;
  private final ByteBuffer staging = ByteBuffer.allocateDirect(STAGING_BYTES);
  private final ByteBuf scratch = Unpooled.wrappedBuffer(ByteBuffer.allocateDirect(SCRATCH_BYTES));

  /** Unreleased slices hold their files open beyond {@code maxOpenFiles}. */
  public LogStore(Disk disk, int maxOpenFiles, Workers workers) {
    this.disk = disk;
    this.workers = workers;
    files = new OpenFiles(maxOpenFiles, workers);
  }

  /**
   * Recovers the log in a folder, or creates one. {@code state} must be new, and belongs to a
   * worker until the future completes. A format of a later release fails with {@code
   * StartupException}.
   */
  public Future<Log> open(Path folder, LogSettings settings, LogStateMachine state, long nowMs) {
    return workers
        .run(
            () -> {
              createIfMissing(folder);
              return LogRecovery.run(new LogFolder(disk, folder), state, nowMs);
            })
        .map(recovered -> new Log(recovered, settings, files, workers, staging, scratch));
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
