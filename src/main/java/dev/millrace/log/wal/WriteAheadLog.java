package dev.millrace.log.wal;

import dev.millrace.log.format.RecoveryPoint;
import dev.millrace.log.util.DiskTask;
import dev.millrace.model.RateLimitedLog;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One event loop's write-ahead log. It takes copies of appends that are already in their segments,
 * and a writer thread syncs them in groups: those of one loop turn, or of all the turns that pass
 * during the fsync before.
 *
 * <p>It is only ever a faster way to make an append durable. Whatever it cannot take, because it is
 * full, has no file yet or fails, is left to a flush of that append's log.
 */
public final class WriteAheadLog {
  private static final Logger LOG = LoggerFactory.getLogger(WriteAheadLog.class);

  /** Logs that are written to slowly still get their indexes and snapshots this often. */
  private static final int SECONDS_PER_CHECKPOINT = 10;

  /** A spare is prepared once this share of a file is used, so that a quiet loop has one file. */
  private static final int SPARE_AFTER_SHARE = 8;

  private final WalContext context;
  private final WalLimits limits;
  private final RateLimitedLog warnings = new RateLimitedLog(LOG);
  private final WalFilePool pool;
  private final WalCheckpointer checkpointer;
  private final Runnable writeGroupTask = this::writeGroup;
  private GroupBuffer filling = new GroupBuffer();

  /** The other buffer. Null while the writer has it. */
  private @Nullable GroupBuffer idle = new GroupBuffer();

  private @Nullable WalFile current;
  private boolean writeScheduled;
  private Future<Void> lastWrite = Future.succeededFuture();
  private long seconds;
  private boolean filledAFile;
  private boolean closed;

  public WriteAheadLog(WalContext context) {
    this.context = context;
    limits = context.limits();
    pool = new WalFilePool(context);
    checkpointer = new WalCheckpointer(pool, limits);
  }

  /**
   * Whether an append of this size can be logged just now. If there is no file, one is prepared.
   */
  public boolean hasRoomFor(long bytes) {
    if (closed || bytes > limits.maxAppendBytes()) {
      return false;
    }
    if (current == null && !pool.hasFree()) {
      pool.ensureSpare();
      return false;
    }
    return filling.size() + WalFormat.ENTRY_HEADER_BYTES + bytes <= limits.maxGroupBytes();
  }

  /** A fencing token that no entry has. */
  public long newToken() {
    return context.random().getAsLong() >>> 2; // So that it fits a numbered file name.
  }

  /**
   * Copies the batches, which begin at this point of a segment. The waiter's client is later told
   * whether they were logged. Call it only if there is {@link #hasRoomFor room}.
   */
  public void append(WalWaiter waiter, FencedLog log, RecoveryPoint from, List<ByteBuf> batches) {
    filling.addAppend(waiter, log, from, batches);
    scheduleWrite();
  }

  /** Records, with the next group, that the log is durable up to this point. */
  public void confirm(FencedLog log, RecoveryPoint durable) {
    filling.addConfirmation(log, durable);
  }

  /** Call once a second. */
  public void maintain() {
    if (closed) {
      return;
    }
    pool.allowRetry();
    if (!filling.isEmpty()) {
      scheduleWrite(); // Or nothing would confirm the last group.
    }
    if (++seconds % SECONDS_PER_CHECKPOINT == 0) {
      checkpointer.run(current);
      if (!filledAFile) {
        pool.deleteSurplus();
      }
      filledAFile = false;
    }
  }

  /** Call once the logs are closed. It leaves only the files of logs that could not be flushed. */
  public Future<Void> close() {
    closed = true;
    return lastWrite
        .transform(unused -> checkpointer.close())
        .compose(
            full -> {
              List<WalFile> inUse =
                  Stream.concat(full.stream(), Stream.ofNullable(current)).toList();
              return Future.all(inUse.stream().map(WalCheckpointer::flushLogsOf).toList())
                  .compose(flushed -> pool.close(inUse));
            });
  }

  private void scheduleWrite() {
    if (!writeScheduled && idle != null) {
      writeScheduled = true;
      context.endOfTurn().execute(writeGroupTask);
    }
  }

  private void writeGroup() {
    writeScheduled = false;
    GroupBuffer group = filling;
    filling = Objects.requireNonNull(idle);
    idle = null;
    WalFile file = closed ? null : fileFor(group);
    if (file == null) {
      finish(group, false);
      return;
    }
    DiskTask write = file.add(group);
    lastWrite =
        DiskTask.run(
                context.writer(),
                () -> {
                  long startNanos = System.nanoTime();
                  write.run();
                  context.syncNanos().accept(System.nanoTime() - startNanos);
                })
            .andThen(
                outcome -> {
                  if (outcome.failed()) {
                    abandon(file, outcome.cause());
                  }
                  finish(group, outcome.succeeded());
                });
  }

  private @Nullable WalFile fileFor(GroupBuffer group) {
    if (current != null && !current.hasRoomFor(group)) {
      endFile(current);
    }
    if (current == null) {
      current = pool.take();
    }
    if (current == null || current.usedBytes() > limits.fileBytes() / SPARE_AFTER_SHARE) {
      pool.ensureSpare();
    }
    return current;
  }

  /** No group may follow one that failed, or replay would take that one for damage. */
  private void abandon(WalFile file, Throwable cause) {
    warnings.warn(
        "%s could not be synced, so the writes that waited for it sync their partitions' own files: %s"
            .formatted(file.path(), cause.getMessage()));
    endFile(file);
  }

  private void endFile(WalFile file) {
    current = null;
    filledAFile = true;
    checkpointer.onFull(file);
  }

  private void finish(GroupBuffer group, boolean isLogged) {
    for (WalWaiter waiter : group.waiters()) {
      try {
        if (isLogged) {
          waiter.client().onLogged(waiter.write(), waiter.end());
        } else {
          waiter.client().onNotLogged();
        }
      } catch (RuntimeException bug) {
        // Or one partition's bug would stop the writes of all on this loop.
        LOG.error("A partition failed to handle its sync", bug);
      }
    }
    group.clear();
    idle = group;
    if (!filling.waiters().isEmpty()) {
      scheduleWrite();
    }
  }
}
