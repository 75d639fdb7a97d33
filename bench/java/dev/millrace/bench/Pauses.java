package dev.millrace.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * Keeps writing to every partition. For each line on standard input, it waits until all replicas
 * are in sync, and prints the longest that a write has taken since the line before. At the end it
 * checks that each acknowledged record is stored once.
 */
final class Pauses {
  private static final String TOPIC = "pauses";
  private static final int PARTITIONS = 6;

  private final Target target;
  private final AtomicLong longestNanos = new AtomicLong();
  private volatile boolean isOver;

  Pauses(Target target) {
    this.target = target;
  }

  void measure() throws Exception {
    target.create(TOPIC, PARTITIONS);
    // With the default of 30 s, a frozen node would only show how patient the client is.
    try (var producer = target.producer(Map.of("request.timeout.ms", "1500"))) {
      List<FutureTask<Long>> writers = new ArrayList<>();
      for (int index = 0; index < PARTITIONS; index++) {
        int partition = index;
        writers.add(new FutureTask<>(() -> write(producer, partition)));
        new Thread(writers.get(index)).start();
      }
      var input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
      while (input.readLine() != null) {
        awaitAllInSync();
        Load.print("pause_s", longestNanos.getAndSet(0) / 1e9);
      }
      isOver = true;
      long acknowledged = 0;
      for (FutureTask<Long> writer : writers) {
        acknowledged += writer.get();
      }
      target.expectRecords(TOPIC, PARTITIONS, acknowledged);
    }
  }

  private long write(KafkaProducer<byte[], byte[]> producer, int partition) throws Exception {
    int count = 0;
    for (; !isOver; count++) {
      long start = System.nanoTime();
      producer.send(new ProducerRecord<>(TOPIC, partition, null, target.line(count))).get();
      longestNanos.accumulateAndGet(System.nanoTime() - start, Math::max);
      Thread.sleep(20);
    }
    return count;
  }

  private void awaitAllInSync() throws Exception {
    while (!target
        .admin
        .describeTopics(List.of(TOPIC))
        .allTopicNames()
        .get()
        .get(TOPIC)
        .partitions()
        .stream()
        .allMatch(partition -> partition.isr().size() == partition.replicas().size())) {
      Thread.sleep(200);
    }
  }
}
