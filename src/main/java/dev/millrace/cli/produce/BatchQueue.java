package dev.millrace.cli.produce;

import com.google.common.collect.Lists;
import dev.millrace.client.MillraceException;
import dev.millrace.client.MillraceException.Code;
import dev.millrace.client.internal.common.ClientErrors;
import dev.millrace.record.RecordContents;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * Gathers records into batches, and decides which to send, send again, split or give up. It does no
 * I/O. One thread adds records, and another takes batches and reports their outcomes.
 *
 * <p>A broker stores a producer's batches only in sequence. So behind a batch that fails, nothing
 * is stored in its partition, and a retry is never overtaken.
 */
final class BatchQueue {
  static final int TIMEOUT_MS = 30_000;

  /** A broker recognizes a repeat of only the last five batches. */
  static final int MAX_IN_FLIGHT = 5;

  private static final int MAX_BYTES = 8 << 20;
  private static final int RETRY_DELAY_MS = 100;

  private static final class Partition {
    /** Full or sent, and without an outcome, in order. */
    final Deque<PendingBatch> closed = new ArrayDeque<>();

    @Nullable PendingBatch open;
    int nextSequence;
    int lastSize;
    int inFlight;

    /**
     * A broker that has yet to store a batch of this producer takes any sequence number, so the
     * first goes alone. So does a retry, or new batches could push it out of the broker's last
     * five.
     */
    boolean mayPipeline;

    long retryAtMs = Long.MIN_VALUE;

    /** When it was first seen waiting since its last success. */
    @Nullable Long waitingSinceMs;

    String lastError = "its leader cannot be reached";
    @Nullable Throwable failure;
  }

  private final SendResults results;
  private final List<Partition> partitions = new ArrayList<>();
  private int batchBytes;
  private long bytes;
  private long added;
  private volatile boolean isStopped;

  BatchQueue(SendResults results, int batchBytes) {
    this.results = results;
    this.batchBytes = batchBytes;
  }

  /**
   * Waits for room, and does nothing once stopped.
   *
   * @param maxSize the most that the record can add to a batch
   * @return whether it began a batch, which may give the sender something to do
   */
  synchronized boolean add(int index, RecordContents record, long maxSize, long line) {
    if (bytes >= MAX_BYTES) {
      waitUntil(() -> bytes < MAX_BYTES || isStopped);
    }
    if (isStopped) {
      return false;
    }
    while (partitions.size() <= index) {
      partitions.add(new Partition());
    }
    Partition partition = partitions.get(index);
    PendingBatch batch = partition.open;
    if (batch == null || batch.size() + maxSize > batchBytes) {
      close(partition);
      int expectedBytes = Math.min(batchBytes, partition.lastSize + partition.lastSize / 4);
      batch = partition.open = new PendingBatch(index, partition.nextSequence, expectedBytes);
    } else {
      bytes -= batch.memory();
    }
    batch.add(record, ++added, line);
    bytes += batch.memory();
    return batch.count() == 1;
  }

  /** Takes no more records. A failure does this too. */
  synchronized void stop() {
    isStopped = true;
    notifyAll();
  }

  boolean isStopped() {
    return isStopped;
  }

  synchronized boolean isEmpty() {
    return bytes == 0;
  }

  synchronized void awaitEmpty() {
    waitUntil(this::isEmpty);
  }

  /** The partitions that have a batch to send now. Those that have waited too long fail. */
  synchronized List<Integer> ready(long nowMs) {
    List<Integer> ready = new ArrayList<>();
    for (int index = 0; index < partitions.size(); index++) {
      Partition partition = partitions.get(index);
      if (partition.open == null && partition.closed.isEmpty()) {
        continue;
      }
      Long sinceMs = partition.waitingSinceMs;
      if (sinceMs == null) {
        partition.waitingSinceMs = nowMs;
      } else if (nowMs - sinceMs > TIMEOUT_MS && partition.failure == null) {
        partition.failure =
            new TimeoutException("partition %d: %s".formatted(index, partition.lastError));
      }
      if (partition.failure != null) {
        if (partition.inFlight == 0) {
          fail(partition, partition.failure);
        }
      } else if (nowMs >= partition.retryAtMs && canSend(partition)) {
        ready.add(index);
      }
    }
    return ready;
  }

  /** The next batch of a partition that is {@link #ready}. */
  synchronized PendingBatch take(int index) {
    Partition partition = partitions.get(index);
    if (partition.closed.size() == partition.inFlight) {
      close(partition);
    }
    PendingBatch batch =
        partition.closed.stream().filter(each -> !each.isInFlight).findFirst().orElseThrow();
    batch.isInFlight = true;
    partition.inFlight++;
    return batch;
  }

  synchronized void onStored(PendingBatch batch, long baseOffset) {
    Partition partition = answered(batch);
    partition.waitingSinceMs = null;
    // A former leader may leave an earlier batch unanswered, which is then sent again.
    boolean isOldest = partition.closed.peekFirst() == batch;
    partition.closed.remove(batch);
    partition.mayPipeline = isOldest && partition.closed.stream().noneMatch(each -> each.isInDoubt);
    results.stored(
        batch.count(),
        batch.number(batch.count() - 1),
        batch.partition,
        baseOffset + batch.count());
    release(batch);
  }

  synchronized void onError(
      PendingBatch batch, Errors error, @Nullable String message, long nowMs) {
    Partition partition = answered(batch);
    partition.mayPipeline = false;
    Exception failure = error.exception(message);
    boolean isRetriable = failure instanceof RetriableException;
    batch.isInDoubt |= isRetriable;
    if (partition.closed.peekFirst() != batch || partition.failure != null) {
      return; // It shares the fate of the one before it.
    }
    if (isRetriable) {
      partition.retryAtMs = nowMs + RETRY_DELAY_MS;
      partition.lastError = String.valueOf(failure.getMessage());
    } else if (batch.count() > 1 && isAboutRecords(error)) {
      split(partition, batch, error);
    } else {
      partition.failure = failure;
    }
  }

  /** Gives up all that is left. No outcome may be reported afterwards. */
  synchronized void failAll(Throwable failure) {
    stop();
    partitions.forEach(partition -> fail(partition, failure));
  }

  /** A batch that is not full waits for those in flight, and grows meanwhile. */
  private static boolean canSend(Partition partition) {
    return partition.inFlight == 0
        || (partition.mayPipeline
            && partition.inFlight < Math.min(MAX_IN_FLIGHT, partition.closed.size()));
  }

  private static boolean isAboutRecords(Errors error) {
    return error == Errors.MESSAGE_TOO_LARGE
        || error == Errors.INVALID_RECORD
        || error == Errors.INVALID_TIMESTAMP;
  }

  /** This finds the record at fault, or a size that fits where the topic's limit is not known. */
  private void split(Partition partition, PendingBatch batch, Errors error) {
    if (error == Errors.MESSAGE_TOO_LARGE) {
      batchBytes = Math.min(batchBytes, batch.size() / 2);
    }
    partition.closed.removeFirst();
    for (PendingBatch half : Lists.reverse(batch.halves())) {
      partition.closed.addFirst(half);
      bytes += half.memory();
    }
    release(batch);
  }

  private void fail(Partition partition, Throwable failure) {
    close(partition);
    MillraceException error = ClientErrors.translate(failure);
    var doubt = new MillraceException(Code.UNAVAILABLE, String.valueOf(error.getMessage()), error);
    for (PendingBatch batch : partition.closed) {
      for (int index = 0; index < batch.count(); index++) {
        boolean isInDoubt = batch.isInDoubt || batch.isInFlight;
        results.failed(batch.number(index), batch.line(index), isInDoubt ? doubt : error);
      }
      release(batch);
    }
    partition.closed.clear();
    stop();
  }

  private Partition answered(PendingBatch batch) {
    Partition partition = partitions.get(batch.partition);
    batch.isInFlight = false;
    partition.inFlight--;
    return partition;
  }

  private static void close(Partition partition) {
    PendingBatch batch = partition.open;
    if (batch != null) {
      partition.closed.add(batch);
      partition.nextSequence = batch.nextSequence();
      partition.lastSize = batch.size();
      partition.open = null;
    }
  }

  private void release(PendingBatch batch) {
    bytes -= batch.memory();
    notifyAll();
  }

  private void waitUntil(BooleanSupplier condition) {
    try {
      while (!condition.getAsBoolean()) {
        wait();
      }
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
  }
}
