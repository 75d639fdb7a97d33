package dev.millrace.log.wal;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Frees full write-ahead log files, oldest first, by flushing the logs that have entries in them. A
 * log that cannot be flushed keeps its files from being freed, and the next start replays them.
 */
final class WalCheckpointer {
  /** Keeps the workers' queue short for the syncs and reads that a client waits on. */
  private static final int MAX_CONCURRENT_FLUSHES = 4;

  private final WalFilePool pool;
  private final int filesPerCheckpoint;
  private final List<WalFile> full = new ArrayList<>();
  private Future<Void> running = Future.succeededFuture();

  /** The files that have filled since the last checkpoint began. */
  private int newlyFull;

  /** One flush of a log serves all its files, so a checkpoint waits until half of them are full. */
  WalCheckpointer(WalFilePool pool, WalLimits limits) {
    this.pool = pool;
    filesPerCheckpoint = Math.max(1, limits.maxFiles() / 2);
  }

  void onFull(WalFile file) {
    full.add(file);
    newlyFull++;
    runIfDue();
  }

  /** Also flushes the logs of the file that is being filled, unless a checkpoint is under way. */
  void run(@Nullable WalFile current) {
    if (!running.isComplete()) {
      return;
    }
    newlyFull = 0;
    Future<Void> freed = Future.succeededFuture();
    for (WalFile file : List.copyOf(full)) {
      freed = freed.compose(unused -> flushLogsOf(file)).andThen(unused -> freeIfUnneeded(file));
    }
    running = current == null ? freed : freed.compose(unused -> flushLogsOf(current));
    running.onComplete(
        unused -> {
          pool.setPinned(full.size() - newlyFull);
          runIfDue();
        });
  }

  /** Waits for the running checkpoint, and gives up the full files. */
  Future<List<WalFile>> close() {
    newlyFull = 0;
    return running.map(unused -> List.copyOf(full));
  }

  /** Never fails. */
  static Future<Void> flushLogsOf(WalFile file) {
    Iterator<Map.Entry<WalClient, Long>> logs =
        new LinkedHashMap<>(file.neededBy()).entrySet().iterator();
    List<Future<Void>> lanes = new ArrayList<>();
    while (lanes.size() < MAX_CONCURRENT_FLUSHES) {
      Promise<Void> done = Promise.promise();
      lanes.add(done.future());
      flushInTurn(file, logs, done);
    }
    return Future.all(lanes).mapEmpty();
  }

  private static void flushInTurn(
      WalFile file, Iterator<Map.Entry<WalClient, Long>> logs, Promise<Void> done) {
    while (logs.hasNext()) {
      Map.Entry<WalClient, Long> log = logs.next();
      Future<Void> flushed =
          log.getKey()
              .flushUpTo(log.getValue())
              .map(unused -> file.neededBy().remove(log.getKey(), log.getValue()))
              .mapEmpty();
      if (!flushed.isComplete()) {
        flushed.onComplete(unused -> flushInTurn(file, logs, done));
        return;
      }
    }
    done.complete();
  }

  private void runIfDue() {
    if (newlyFull >= filesPerCheckpoint) {
      run(null);
    }
  }

  private void freeIfUnneeded(WalFile file) {
    if (file.neededBy().isEmpty()) {
      full.remove(file);
      pool.release(file);
    }
  }
}
