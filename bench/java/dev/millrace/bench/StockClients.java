package dev.millrace.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Kafka's own producer and consumer with their default settings. The second pass is timed. */
final class StockClients {
  private StockClients() {}

  static void measure(Target target, String... settings) throws Exception {
    int half = 1_000_000;
    target.create("stock", 6, settings);
    AtomicReference<Exception> failure = new AtomicReference<>();
    try (var producer = target.producer(Map.of())) {
      for (boolean timed : List.of(false, true)) {
        double cpu = target.processes.cpuSeconds();
        long start = System.nanoTime();
        for (int i = 0; i < half; i++) {
          var record =
              new ProducerRecord<>("stock", ("k" + i % 997).getBytes(UTF_8), target.line(i));
          var unused = producer.send(record, (ack, error) -> failure.compareAndSet(null, error));
        }
        producer.flush();
        if (timed) report(target, "stock.produce", half, start, cpu);
      }
    }
    if (failure.get() != null) throw failure.get();
    target.expectRecords("stock", 6, 2L * half);
    try (var consumer = target.consumer(Map.of())) {
      consumer.assign(Target.all("stock", 6));
      for (boolean timed : List.of(false, true)) {
        consumer.seekToBeginning(consumer.assignment());
        double cpu = target.processes.cpuSeconds();
        long start = System.nanoTime();
        for (long read = 0; read < 2L * half; ) {
          int count = consumer.poll(Duration.ofSeconds(30)).count();
          if (count == 0) throw new IllegalStateException("read only " + read + " records");
          read += count;
        }
        if (timed) report(target, "stock.consume", 2L * half, start, cpu);
      }
    }
    target.delete("stock");
  }

  private static void report(Target target, String name, long records, long start, double cpuBefore)
      throws IOException {
    Load.print(name + ".records_per_s", records * 1e9 / (System.nanoTime() - start));
    Load.print(
        name + ".broker_us_per_record",
        (target.processes.cpuSeconds() - cpuBefore) * 1e6 / records);
  }
}
