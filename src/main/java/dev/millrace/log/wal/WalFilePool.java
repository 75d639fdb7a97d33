package dev.millrace.log.wal;

import dev.millrace.disk.Disk;
import dev.millrace.log.util.DiskTask;
import dev.millrace.log.util.SerialExecutor;
import dev.millrace.log.wal.WalFormat.FileHeader;
import dev.millrace.model.RateLimitedLog;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Creates, reuses and deletes one loop's write-ahead log files, in the background. */
final class WalFilePool {
  private static final Logger LOG = LoggerFactory.getLogger(WalFilePool.class);

  /** A file is created only if the disk has room for this many, so that it never fills a disk. */
  private static final int MIN_ROOM_IN_FILES = 8;

  /** The folder must not look ready to one loop before another has made its name durable. */
  private static final Object FOLDER = new Object();

  private final WalContext context;
  private final RateLimitedLog warnings = new RateLimitedLog(LOG);
  private final SerialExecutor tasks = new SerialExecutor();
  private final Deque<WalFile> free = new ArrayDeque<>();

  /** Free, in use, or being worked on. */
  private int files;

  /** The files that are being created or made ready for reuse. */
  private int coming;

  /** The files that are kept for logs that cannot be flushed. */
  private int pinned;

  private boolean mayCreate = true;

  WalFilePool(WalContext context) {
    this.context = context;
  }

  boolean hasFree() {
    return !free.isEmpty();
  }

  @Nullable WalFile take() {
    return free.poll();
  }

  /** Creates a file unless one is free or soon will be, or the limit is reached. */
  void ensureSpare() {
    int limit = context.limits().maxFiles() + Math.min(pinned, context.limits().maxFiles());
    if (free.isEmpty() && coming == 0 && mayCreate && files < limit) {
      files++;
      var header = new FileHeader(newSalt(), context.limits().fileBytes());
      prepare(() -> create(header));
    }
  }

  /** Others may replace these files, so that an offline log does not slow the rest. */
  void setPinned(int count) {
    pinned = count;
  }

  /** Lets {@link #ensureSpare} try again after a failure, or a disk without room. */
  void allowRetry() {
    mayCreate = true;
  }

  /** Takes back a file that no log needs any more. */
  void release(WalFile file) {
    long salt = newSalt();
    prepare(
        () -> {
          try {
            return Optional.of(file.reuse(salt));
          } catch (IOException failure) {
            delete(file);
            throw failure;
          }
        });
  }

  /** Gives the disk back the room that a burst of writes took. */
  void deleteSurplus() {
    while (free.size() > 1) {
      files--;
      dispose(free.remove());
    }
  }

  /** Closes every file, and deletes those that no log needs. */
  Future<Void> close(List<WalFile> inUse) {
    return tasks
        .idle()
        .compose(
            unused -> {
              inUse.forEach(this::dispose);
              free.forEach(this::dispose);
              free.clear();
              return tasks.idle();
            });
  }

  private void prepare(Callable<Optional<WalFile>> job) {
    coming++;
    tasks
        .submit(() -> context.workers().run(job))
        .onFailure(
            cause ->
                warnings.warn(
                    "A write-ahead log file could not be prepared in %s, so partitions may sync their own files, which is slower: %s"
                        .formatted(context.folder(), cause.getMessage())))
        .otherwise(Optional.empty())
        .onSuccess(
            prepared -> {
              coming--;
              if (prepared.isPresent()) {
                free.add(prepared.get());
              } else {
                files--;
                mayCreate = false;
              }
            });
  }

  private Optional<WalFile> create(FileHeader header) throws IOException {
    Disk disk = context.disk();
    if (disk.usableBytes(Disk.folderOf(context.folder()))
        < (long) MIN_ROOM_IN_FILES * header.fileBytes()) {
      return Optional.empty();
    }
    synchronized (FOLDER) {
      disk.createDirectoriesDurably(context.folder());
    }
    String name = HexFormat.of().toHexDigits(header.salt()) + WalFormat.SUFFIX;
    return Optional.of(WalFile.create(disk, context.folder().resolve(name), header));
  }

  private void dispose(WalFile file) {
    DiskTask job = file.neededBy().isEmpty() ? () -> delete(file) : file::close;
    tasks
        .submit(() -> DiskTask.run(context.workers(), job))
        .onFailure(
            cause -> LOG.warn("{} stays until the next start: {}", file.path(), cause.toString()));
  }

  /** Needs no sync, because replaying a file that comes back does no harm. */
  private void delete(WalFile file) throws IOException {
    file.close();
    context.disk().delete(file.path());
  }

  /** Never zero, which is what a new file is filled with. */
  private long newSalt() {
    return context.random().getAsLong() | 1;
  }
}
