package dev.millrace.client.internal;

import dev.millrace.client.ClientOptions;
import dev.millrace.client.Header;
import dev.millrace.client.MillraceException;
import dev.millrace.client.MillraceException.Code;
import dev.millrace.client.NewRecord;
import dev.millrace.client.Place;
import dev.millrace.client.internal.common.ClientErrors;
import dev.millrace.client.internal.common.DaemonThreads;
import dev.millrace.client.internal.common.KafkaClientConfigs;
import io.vertx.core.buffer.Buffer;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/**
 * Hands records to Kafka's producer, whose {@code send} blocks while it lacks a topic's metadata or
 * memory. Each topic has a queue that one thread at a time works off, so its records keep their
 * order and one that is stuck does not hold up the rest.
 */
final class AsyncProducer {
  private static final long MAX_BYTES = 64 << 20;
  private static final int BYTES_PER_RECORD = 256;
  private static final int THREADS = 4;
  private static final int RECORDS_PER_TURN = 1000;

  private record PendingRecord(
      ProducerRecord<byte[], byte[]> record,
      long bytes,
      long deadlineNanos,
      CompletableFuture<Place> place) {}

  private final ClientOptions options;

  /**
   * The pool's queue needs no bound of its own: it holds one task for each topic that has records
   * waiting.
   */
  private final ExecutorService pool =
      DaemonThreads.pool("millrace-sender", THREADS, Integer.MAX_VALUE);

  private final Map<String, Deque<PendingRecord>> queues = new HashMap<>();
  private final Object producerLock = new Object();
  private @Nullable KafkaProducer<byte[], byte[]> producer;
  private long pendingBytes;
  private boolean closed;

  AsyncProducer(ClientOptions options) {
    this.options = options;
  }

  /** About the memory that a record takes until it is acknowledged. */
  static long bytes(NewRecord record) {
    long bytes = BYTES_PER_RECORD + length(record.key()) + length(record.value());
    for (Header header : record.headers()) {
      bytes += 64 + header.name().length() + length(header.value());
    }
    return bytes;
  }

  CompletableFuture<Place> send(String topic, NewRecord record) {
    long deadline = System.nanoTime() + options.getTimeout().toNanos();
    var pending =
        new PendingRecord(
            toKafka(topic, record), bytes(record), deadline, new CompletableFuture<>());
    MillraceException error = enqueue(topic, pending);
    return error == null ? pending.place() : CompletableFuture.failedFuture(error);
  }

  synchronized boolean isHalfFull() {
    return pendingBytes > MAX_BYTES / 2;
  }

  /** Blocks until every send has succeeded or failed, which each does by its deadline. */
  void close() throws InterruptedException {
    synchronized (this) {
      closed = true;
      while (!queues.isEmpty()) {
        wait();
      }
    }
    pool.shutdown();
    synchronized (producerLock) {
      if (producer != null) {
        producer.close(options.getTimeout());
      }
    }
  }

  private synchronized @Nullable MillraceException enqueue(String topic, PendingRecord pending) {
    if (closed) {
      return ClientErrors.closed("client");
    }
    if (pendingBytes > 0 && pendingBytes + pending.bytes() > MAX_BYTES) {
      return new MillraceException(
          Code.QUEUE_FULL, "64 MiB of records are unanswered; wait for them, or use a writer");
    }
    pendingBytes += pending.bytes();
    if (!queues.containsKey(topic)) {
      pool.execute(() -> drainQueue(topic));
    }
    queues.computeIfAbsent(topic, unused -> new ArrayDeque<>()).add(pending);
    return null;
  }

  private void drainQueue(String topic) {
    for (int sent = 0; sent < RECORDS_PER_TURN; sent++) {
      PendingRecord next = next(topic);
      if (next == null) {
        return;
      }
      Exception error = sendToProducer(next);
      if (error instanceof TimeoutException) {
        onProducerTimeout(next, error);
        break;
      } else if (error != null) {
        complete(next, null, error);
      }
    }
    pool.execute(() -> drainQueue(topic));
  }

  private synchronized @Nullable PendingRecord next(String topic) {
    PendingRecord next = queue(topic).poll();
    if (next == null) {
      queues.remove(topic);
      notifyAll();
    }
    return next;
  }

  /** Returns the error if the producer did not take the record. */
  private @Nullable Exception sendToProducer(PendingRecord pending) {
    Thread own = Thread.currentThread();
    var error = new AtomicReference<@Nullable Exception>();
    try {
      var unused =
          producer()
              .send(
                  pending.record(),
                  (stored, failure) -> {
                    if (failure != null && Thread.currentThread().equals(own)) {
                      error.set(failure);
                    } else {
                      complete(pending, stored, failure);
                    }
                  });
      return error.get();
    } catch (RuntimeException e) {
      return e;
    }
  }

  /**
   * The producer's send has timed out. Fails the records that cannot succeed; the rest are retried.
   */
  private void onProducerTimeout(PendingRecord first, Exception error) {
    String topic = first.record().topic();
    boolean unknown = error.getCause() instanceof UnknownTopicOrPartitionException;
    int partitions =
        unknown || first.record().partition() == null ? Integer.MAX_VALUE : partitions(topic);
    var noTopic = new MillraceException(Code.UNKNOWN_TOPIC, ClientErrors.noTopic(topic));
    List<Runnable> completions = new ArrayList<>();
    synchronized (this) {
      Deque<PendingRecord> all = queue(topic);
      all.addFirst(first);
      Deque<PendingRecord> kept = new ArrayDeque<>();
      for (PendingRecord each : all) {
        Integer partition = each.record().partition();
        if (unknown) {
          completions.add(() -> complete(each, null, noTopic));
        } else if (partition != null && partition >= partitions) {
          completions.add(
              () -> complete(each, null, TopicAdmin.noPartition(topic, partition, partitions)));
        } else if (System.nanoTime() - each.deadlineNanos() > 0) {
          completions.add(() -> complete(each, null, error));
        } else {
          kept.add(each);
        }
      }
      queues.put(topic, kept);
    }
    completions.forEach(Runnable::run);
  }

  private int partitions(String topic) {
    try {
      return producer().partitionsFor(topic).size();
    } catch (RuntimeException notKnown) {
      return Integer.MAX_VALUE;
    }
  }

  private void complete(
      PendingRecord pending, @Nullable RecordMetadata stored, @Nullable Exception failure) {
    synchronized (this) {
      pendingBytes -= pending.bytes();
    }
    if (failure == null && stored != null) {
      pending.place().complete(new Place(stored.topic(), stored.partition(), stored.offset()));
    } else {
      pending.place().completeExceptionally(failure);
    }
  }

  private Deque<PendingRecord> queue(String topic) {
    return Objects.requireNonNull(queues.get(topic));
  }

  /** Made on first use, so that a client that only reads needs no right to write. */
  private KafkaProducer<byte[], byte[]> producer() {
    synchronized (producerLock) {
      if (producer == null) {
        producer =
            new KafkaProducer<>(
                KafkaClientConfigs.producer(options),
                new ByteArraySerializer(),
                new ByteArraySerializer());
      }
      return producer;
    }
  }

  private static ProducerRecord<byte[], byte[]> toKafka(String topic, NewRecord record) {
    Instant time = Objects.requireNonNullElseGet(record.timestamp(), Instant::now);
    var kafka =
        new ProducerRecord<>(
            topic,
            record.partition(),
            time.toEpochMilli(),
            copy(record.key()),
            copy(record.value()));
    record.headers().forEach(header -> kafka.headers().add(header.name(), copy(header.value())));
    return kafka;
  }

  private static byte @Nullable [] copy(@Nullable Buffer buffer) {
    return buffer == null ? null : buffer.getBytes();
  }

  private static long length(@Nullable Buffer buffer) {
    return buffer == null ? 0 : buffer.length();
  }
}
