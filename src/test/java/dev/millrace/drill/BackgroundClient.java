package dev.millrace.drill;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/** A client that keeps at its work on a thread of its own, and notes what was acknowledged. */
abstract class BackgroundClient {
  static final String TOPIC = "orders";
  static final int PARTITIONS = 3;
  static final long PACE_MS = 25;

  final Queue<StoredRecord> acknowledged = new ConcurrentLinkedQueue<>();

  private final CompletableFuture<Void> ended = new CompletableFuture<>();
  private volatile boolean stopping;

  /** Returns once {@link #isStopping}, with nothing left unanswered. */
  abstract void work() throws Exception;

  final boolean isStopping() {
    return stopping;
  }

  final BackgroundClient start() {
    var thread =
        new Thread(
            () -> {
              try {
                work();
                ended.complete(null);
              } catch (Exception | AssertionError failure) {
                ended.completeExceptionally(failure);
              }
            });
    thread.setDaemon(true);
    thread.start();
    return this;
  }

  /** Waits for new acknowledgements in every partition. */
  final void awaitProgress() {
    int before = acknowledged.size();
    NodeProcesses.eventually(
        getClass().getSimpleName() + " gets on in every partition",
        () -> {
          ended.getNow(null);
          assertThat(
                  acknowledged.stream().skip(before + 1L).map(StoredRecord::partition).distinct())
              .containsAll(partitions());
        });
  }

  /** Throws what ended the work, if that was a failure. */
  final void finish() {
    stopping = true;
    ended.orTimeout(NodeProcesses.TIMEOUT.toSeconds(), TimeUnit.SECONDS).join();
  }

  static List<Integer> partitions() {
    return IntStream.range(0, PARTITIONS).boxed().toList();
  }
}
