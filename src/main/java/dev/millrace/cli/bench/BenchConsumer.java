package dev.millrace.cli.bench;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.apache.kafka.common.serialization.ByteBufferDeserializer;

/**
 * Consumes the benchmark's topic on its own thread. Each value starts with its scheduled send time.
 */
final class BenchConsumer implements AutoCloseable {
  private final KafkaConsumer<ByteBuffer, ByteBuffer> consumer;
  private final Thread thread;

  BenchConsumer(
      BenchPlan plan,
      Map<String, Object> settings,
      LatencyRecorder latencies,
      Consumer<Exception> onFailure) {
    settings.put("allow.auto.create.topics", false);
    settings.put("max.poll.records", 10_000);
    consumer =
        new KafkaConsumer<>(settings, new ByteBufferDeserializer(), new ByteBufferDeserializer());
    List<TopicPartition> partitions =
        IntStream.range(0, plan.partitions())
            .mapToObj(partition -> new TopicPartition(plan.topic(), partition))
            .toList();
    consumer.assign(partitions);
    partitions.forEach(partition -> consumer.seek(partition, 0));
    thread = new Thread(() -> receive(latencies, onFailure), "bench-receiver");
    thread.setDaemon(true);
    thread.start();
  }

  @Override
  public void close() {
    consumer.wakeup();
    try {
      thread.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void receive(LatencyRecorder latencies, Consumer<Exception> onFailure) {
    try {
      while (true) {
        var records = consumer.poll(Duration.ofSeconds(1));
        long nowNanos = System.nanoTime();
        records.forEach(record -> latencies.record(record.value().getLong(), nowNanos));
      }
    } catch (WakeupException closed) {
      // The run is over.
    } catch (RuntimeException failure) {
      onFailure.accept(failure);
    } finally {
      consumer.close(CloseOptions.timeout(Duration.ZERO));
    }
  }
}
