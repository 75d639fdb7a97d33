package dev.millrace.log;

import dev.millrace.disk.Disk;
import dev.millrace.log.wal.WalContext;
import dev.millrace.log.wal.WalLimits;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Workers;
import java.nio.file.Path;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.Executor;

/** Log stores for tests, which keep their write-ahead log in a given folder. */
public final class LogStores {
  public static final PartitionId PARTITION = new PartitionId(new UUID(1, 2), 3);

  /** Every sync is a flush. */
  public static final WalLimits NO_WAL = new WalLimits(0, 0, 0, 0);

  private LogStores() {}

  public static LogStore withoutWal(Disk disk, int maxOpenFiles, Workers workers) {
    return of(disk, Path.of("/wal"), NO_WAL, maxOpenFiles, workers, 0);
  }

  public static LogStore of(
      Disk disk, Path walFolder, WalLimits limits, int maxOpenFiles, Workers workers, long seed) {
    Executor endOfTurn = task -> workers.run(() -> task).onSuccess(Runnable::run);
    return new LogStore(
        new WalContext(
            disk,
            walFolder,
            limits,
            workers,
            workers,
            endOfTurn,
            new Random(seed)::nextLong,
            nanos -> {}),
        maxOpenFiles);
  }
}
