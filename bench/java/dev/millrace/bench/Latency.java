package dev.millrace.bench;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** From when a record was due to be sent until a consumer holds it, at 2,000 records a second. */
final class Latency implements AutoCloseable {
  private static final int PER_SECOND = 2000;

  private final Target target;
  private final KafkaProducer<byte[], byte[]> producer;
  private final KafkaConsumer<byte[], byte[]> consumer;

  /** Creates its topic, and warms up. */
  Latency(Target target, String... settings) throws Exception {
    this.target = target;
    target.create("latency", 1, settings);
    producer = target.producer(Map.of("linger.ms", "0"));
    consumer = target.consumer(Map.of());
    consumer.assign(Target.all("latency", 1));
    consumer.seekToBeginning(consumer.assignment());
    warmUp(20);
  }

  void warmUp(int mostRounds) throws Exception {
    target.processes.warmUp(mostRounds, () -> delays(4));
  }

  static void measure(Target target, String... settings) throws Exception {
    try (var latency = new Latency(target, settings)) {
      latency.report("latency", 10);
    }
    target.delete("latency");
  }

  void report(String name, int seconds) throws Exception {
    print(name, delays(seconds));
  }

  /** Measures in pieces, and asks after each whether that was enough. */
  void reportUntil(String name, Callable<Boolean> isOver) throws Exception {
    LongStream.Builder all = LongStream.builder();
    do {
      Arrays.stream(delays(2)).forEach(all);
    } while (!isOver.call());
    print(name, all.build().toArray());
  }

  private static void print(String name, long[] timed) {
    Arrays.sort(timed);
    Load.print(name + ".p50_ms", timed[timed.length / 2] / 1e6);
    Load.print(name + ".p99_ms", timed[timed.length * 99 / 100] / 1e6);
  }

  @Override
  public void close() {
    producer.close();
    consumer.close();
  }

  private long[] delays(int seconds) throws Exception {
    int count = seconds * PER_SECOND;
    long[] delays = new long[count];
    var sending =
        CompletableFuture.runAsync(
            () -> {
              long due = System.nanoTime();
              for (int i = 0; i < count; i++) {
                due += 1_000_000_000 / PER_SECOND;
                Load.waitUntil(due);
                byte[] key = ByteBuffer.allocate(8).putLong(due).array();
                var unused = producer.send(new ProducerRecord<>("latency", key, target.line(i)));
              }
            });
    for (int read = 0; read < count; ) {
      var records = consumer.poll(Duration.ofSeconds(30));
      if (records.isEmpty()) throw new IllegalStateException("read only " + read + " records");
      for (var record : records)
        delays[read++] = System.nanoTime() - ByteBuffer.wrap(record.key()).getLong();
    }
    sending.get();
    return delays;
  }
}
