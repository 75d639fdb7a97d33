package dev.millrace.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.IOException;
import java.nio.channels.Selector;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceRequestData.PartitionProduceData;
import org.apache.kafka.common.message.ProduceRequestData.TopicProduceData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;

/** Brings a broker to a size: in partitions, in sockets or in bytes. */
final class Sizes {
  private static final int RECORDS_PER_MB = 5000;
  private static final int RECORDS_PER_KEY = 10;
  private static final int PARTITIONS_PER_REQUEST = 100;
  private static final int PRODUCE_VERSION = 9;
  private static final int FILL_ROUND_MS = 50;

  private Sizes() {}

  static void partitions(Target target, int count) throws Exception {
    long start = System.nanoTime();
    target.create("many", count);
    Load.print("created_s", Load.secondsSince(start));
    start = System.nanoTime();
    writeToEach(target, "many", count);
    Load.print("first_writes_s", Load.secondsSince(start));
    start = System.nanoTime();
    try (var producer = target.producer(Map.of("batch.size", "512"))) {
      for (int partition = 0; partition < count; partition++) {
        var unused =
            producer.send(new ProducerRecord<>("many", partition, null, target.line(partition)));
      }
    }
    Load.print("then_kafka_producer_s", Load.secondsSince(start));
    target.expectRecords("many", count, 2L * count);
  }

  /** Kafka's producer would hide the broker's cost: it copies a map for each partition it meets. */
  private static void writeToEach(Target target, String topic, int partitions) throws IOException {
    try (var calls = new RawCalls(target.tcpAddress())) {
      for (int first = 0; first < partitions; first += PARTITIONS_PER_REQUEST) {
        var data = new TopicProduceData().setName(topic);
        for (int n = first; n < Math.min(first + PARTITIONS_PER_REQUEST, partitions); n++) {
          var batch = MemoryRecords.withRecords(Compression.NONE, new SimpleRecord(target.line(n)));
          data.partitionData().add(new PartitionProduceData().setIndex(n).setRecords(batch));
        }
        var request = new ProduceRequestData().setAcks((short) -1).setTimeoutMs(30_000);
        request.topicData().add(data);
        calls.send(request, PRODUCE_VERSION);
        for (var answer : calls.receive(new ProduceResponseData(), PRODUCE_VERSION).responses()) {
          answer.partitionResponses().forEach(it -> Errors.forCode(it.errorCode()).maybeThrow());
        }
      }
    }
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
      written += producer.megabytes(producer.pumpMs(FILL_ROUND_MS));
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
