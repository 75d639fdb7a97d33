package dev.millrace.partition.repair;

import dev.millrace.disk.Disk;
import dev.millrace.log.Log;
import dev.millrace.log.LogSettings;
import dev.millrace.log.LogStore;
import dev.millrace.log.repair.LogScrub;
import dev.millrace.log.repair.LossAcceptor;
import dev.millrace.log.repair.RepairData;
import dev.millrace.log.repair.RepairSource;
import dev.millrace.log.segment.DamagedRange;
import dev.millrace.log.wal.WalContext;
import dev.millrace.log.wal.WalLimits;
import dev.millrace.model.PartitionId;
import dev.millrace.model.Workers;
import dev.millrace.partition.producer.ProducerStateManager;
import dev.millrace.record.Batch;
import dev.millrace.record.BatchBuilder;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Gives up the damaged records of a stopped node's logs. The calling thread stands in for both the
 * event loop and its workers.
 */
public final class OfflineLogRepair {
  private static final int SCRUB_BYTES = 4 << 20;
  private static final int MAX_OPEN_FILES = 16;

  /** Nothing rolls, expires or is compacted, and appends wait for a flush. */
  private static final LogSettings SETTINGS =
      new LogSettings(
          Long.MAX_VALUE,
          Long.MAX_VALUE,
          LogSettings.NO_LIMIT,
          LogSettings.NO_LIMIT,
          Long.MAX_VALUE,
          null);

  private final Disk disk;
  private final Queue<Runnable> tasks = new ArrayDeque<>();
  private final Workers workers =
      new Workers() {
        @Override
        public <T> Future<T> run(Callable<T> job) {
          Promise<Void> turn = Promise.promise();
          tasks.add(turn::complete);
          return turn.future().compose(unused -> call(job));
        }
      };
  private final LogStore store;

  /** The write-ahead log must have been replayed. */
  public OfflineLogRepair(Disk disk, Path walFolder) {
    this.disk = disk;
    var context =
        new WalContext(
            disk,
            walFolder,
            WalLimits.forEachOf(1),
            workers,
            workers,
            tasks::add,
            () -> ThreadLocalRandom.current().nextLong(),
            nanos -> {});
    store = new LogStore(context, MAX_OPEN_FILES);
  }

  /**
   * Reads every batch of the log, and leaves it without damage. It can be repeated after a crash.
   *
   * @param onlyOffset for a log with other replicas: gives up just the range that has this offset
   */
  public List<LossAcceptor.Outcome> repair(
      PartitionId partition,
      Path folder,
      @Nullable Long onlyOffset,
      Path keptFolder,
      Predicate<Batch> acceptsCorrection)
      throws IOException {
    var producers = new ProducerStateManager();
    long nowMs = System.currentTimeMillis();
    Log log = await(store.open(partition, folder, SETTINGS, producers, nowMs));
    var acceptor =
        new LossAcceptor(
            disk, workers, log.damage(), producers.aborts(), keptFolder, acceptsCorrection);
    await(log.syncRecovered());
    if (onlyOffset == null) {
      repairAll(log, acceptor);
    } else {
      repairOne(log, acceptor, onlyOffset);
    }
    if (log.damage().needsStateRebuild()) {
      await(log.rebuildState());
    }
    await(log.close());
    return acceptor.outcomes();
  }

  private void repairAll(Log log, RepairSource acceptor) throws IOException {
    // Only so many ranges are remembered at a time.
    while (findDamage(log)) {
      if (log.damage().certainEndOffset(log.endOffset()) < log.endOffset()) {
        // Damage is replaced only if a batch after it bounds its leader epoch.
        Batch bound = BatchBuilder.empty(log.endOffset(), log.lastEpoch().orElse(0));
        log.append(List.of(bound.slice()), System.currentTimeMillis());
        await(log.flush());
      }
      repairSome(log, acceptor, log.damage().ranges().get(0));
    }
  }

  /** It appends nothing, since another replica may have other records at that offset. */
  private void repairOne(Log log, RepairSource acceptor, long offset) throws IOException {
    DamagedRange range = findDamage(log) ? log.damage().at(offset) : null;
    if (range != null) {
      RepairSource source =
          request ->
              range.contains(request.offset())
                  ? acceptor.read(request)
                  : Future.succeededFuture(RepairData.noneBelow(request.upToOffset()));
      repairSome(log, source, range);
    } else if (!log.damage().isEmpty()) {
      throw new IOException(
          "Offset %d is not damaged. %s"
              .formatted(offset, log.damage().ranges().get(0).describe()));
    }
  }

  private void repairSome(Log log, RepairSource source, DamagedRange expected) throws IOException {
    long repairedBefore = log.damage().repairedCount();
    await(log.repair(source, workers));
    if (log.damage().repairedCount() == repairedBefore) {
      throw new IOException("This cannot be repaired here: " + expected.describe());
    }
  }

  private boolean findDamage(Log log) throws IOException {
    for (LogScrub scrub = log.scrub(); !scrub.isDone(); ) {
      await(scrub.step(SCRUB_BYTES, workers));
    }
    return !log.damage().isEmpty();
  }

  private <T> T await(Future<T> result) throws IOException {
    while (!result.isComplete()) {
      tasks.remove().run();
    }
    if (result.failed()) {
      throw new IOException(result.cause().getMessage(), result.cause());
    }
    return result.result();
  }

  private static <T> Future<T> call(Callable<T> job) {
    try {
      return Future.succeededFuture(job.call());
    } catch (Exception failure) {
      return Future.failedFuture(failure);
    }
  }
}
