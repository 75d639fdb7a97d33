package dev.millrace.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.nio.channels.Selector;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Brings a broker to a size: in partitions, in sockets or in bytes. */
final class Sizes {
  private static final int RECORDS_PER_MB = 5000;
  private static final int RECORDS_PER_KEY = 10;

  private Sizes() {}

  static void partitions(Target target, int count) throws Exception {
    long start = System.nanoTime();
    target.create("many", count);
    Load.print("created_s", Load.secondsSince(start));
    start = System.nanoTime();
    try (var producer = target.producer(Map.of("batch.size", "512"))) {
      for (int partition = 0; partition < count; partition++) {
        var unused =
            producer.send(new ProducerRecord<>("many", partition, null, target.line(partition)));
      }
    }
    Load.print("first_writes_s", Load.secondsSince(start));
    target.expectRecords("many", count, count);
  }

  /** Prints a line once each has had a record, and stays until it is killed. */
  static void sockets(Target target, int count) throws Exception {
    Selector selector = Selector.open();
    int[] delivered = {0};
    for (int i = 0; i < count; i++) {
      new WebSocket(target.httpAddress())
          .subscribe("sockets")
          .readBy(selector, (bytes, from, to) -> delivered[0]++);
      if (i % 500 == 0) {
        WebSocket.poll(selector, 1); // Pings must be answered.
      }
    }
    try (var producer = target.producer(Map.of())) {
      producer.send(new ProducerRecord<>("sockets", target.line(0))).get();
    }
    while (delivered[0] < count) {
      WebSocket.poll(selector, 1000);
    }
    Load.print("subscribed", count);
    while (selector.isOpen()) {
      WebSocket.poll(selector, 1000);
    }
  }

  /** Prints a line at that size. With {@code goesOn}, it writes until it is killed. */
  static void fill(Target target, String topic, int megabytes, boolean goesOn) throws Exception {
    var producer = new RawProducer(target, topic, 6, 6, 250);
    double written = 0;
    while (written < megabytes) {
      written += producer.megabytes(producer.pump(1));
    }
    if (goesOn) {
      CompletableFuture.delayedExecutor(500, MILLISECONDS)
          .execute(() -> Load.print("written_mb", megabytes));
      producer.pump(60);
    }
  }

  static void fillKeyed(Target target, String topic, int megabytes) throws Exception {
    target.create(topic, 1, "segment.bytes=" + (megabytes << 14));
    try (var producer = target.producer(Map.of("batch.size", "262144"))) {
      int keys = megabytes * RECORDS_PER_MB / RECORDS_PER_KEY;
      for (int n = 0; n < megabytes * RECORDS_PER_MB; n++) {
        var unused =
            producer.send(
                new ProducerRecord<>(topic, ("k" + n % keys).getBytes(UTF_8), target.line(n)));
      }
    }
  }
}
