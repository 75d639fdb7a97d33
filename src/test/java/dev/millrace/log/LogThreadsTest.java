package dev.millrace.log;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.disk.FakeDisk;
import dev.millrace.disk.FakeDisk.Operation;
import dev.millrace.log.read.Slice;
import dev.millrace.model.Workers;
import dev.millrace.record.CompressionCodec;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A real event loop and real workers. The blocked-thread checker is too slow to see these. */
class LogThreadsTest {
  private final Vertx vertx = Vertx.vertx();
  private final Context loop = vertx.getOrCreateContext();
  private final FakeDisk disk = new FakeDisk(1);
  private final Workers workers =
      new Workers() {
        @Override
        public <T> Future<T> run(Callable<T> job) {
          return loop.executeBlocking(job, false);
        }
      };
  private final LogStore store = LogStores.withoutWal(disk, 4, workers);

  @AfterEach
  void stop() {
    vertx.close().await();
  }

  @Test
  void theLoopOnlyOpensAndWrites() throws Exception {
    Set<Operation> onTheLoop = ConcurrentHashMap.newKeySet();
    Set<Operation> elsewhere = ConcurrentHashMap.newKeySet();
    disk.watch(
        (operation, path) ->
            (Context.isOnEventLoopThread() ? onTheLoop : elsewhere).add(operation));

    Log log = open(0);
    for (int i = 0; i < 30; i++) {
      on(() -> append(log));
    }
    on(() -> log.applyRetention(100_000, Long.MAX_VALUE));
    on(() -> log.read(3, 30, 1000, true)).release();
    on(() -> log.firstAtOrAfter(1, 30));
    on(() -> log.maxTimestamp(30));
    on(() -> log.deleteBefore(12));
    on(() -> log.truncateTo(22));
    on(log::close);
    Log reopened = open(0);
    on(() -> reopened.applyRetention(10_000_000, Long.MAX_VALUE));
    assertThat(reopened.startOffset()).isEqualTo(22);
    on(() -> reopened.truncateFullyAndStartAt(100));
    on(reopened::delete);

    assertThat(onTheLoop).containsOnly(Operation.OPEN, Operation.WRITE);
    assertThat(elsewhere).isEqualTo(EnumSet.allOf(Operation.class));
  }

  @Test
  void manyLogsShareAFewOpenFiles() throws Exception {
    List<Log> logs = new ArrayList<>();
    for (int i = 0; i < 20; i++) {
      logs.add(open(i));
    }
    on(() -> append(logs.get(0)));
    Slice pinned = on(() -> logs.get(0).read(0, 1, 1000, true));
    on(() -> Future.all(logs.stream().map(LogThreadsTest::append).toList()));
    assertThat(disk.openFiles()).isEqualTo(4 + 1);
    assertThat(StoredBatch.split(pinned)).hasSize(1);

    pinned.release();
    assertThat(disk.openFiles()).isEqualTo(4);
    disk.crash();
    assertThat(open(7).endOffset()).as("a file that was let go is still flushed").isEqualTo(1);
  }

  private Log open(int partition) throws Exception {
    LogSettings settings =
        new LogSettings(
            1000, Long.MAX_VALUE, 1_000_000, LogSettings.NO_LIMIT, Long.MAX_VALUE, null);
    return on(
        () ->
            store.open(
                LogStores.PARTITION,
                Path.of("/logs/t-" + partition),
                settings,
                new AppliedBatches(),
                0));
  }

  private static Future<Void> append(Log log) {
    try {
      log.append(
          List.of(StoredBatch.of(log.endOffset(), 0, CompressionCodec.NONE, 100, 5).bytes()), 0);
      return log.flush();
    } catch (IOException failure) {
      return Future.failedFuture(failure);
    }
  }

  /** Starts a call on the loop, and checks that it also ends there. */
  private <T> T on(Supplier<Future<T>> call) throws Exception {
    Promise<T> done = Promise.promise();
    loop.runOnContext(
        started -> call.get().expecting(result -> Context.isOnEventLoopThread()).onComplete(done));
    return done.future().await(30, TimeUnit.SECONDS);
  }
}
