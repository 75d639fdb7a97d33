package dev.millrace.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.channels.Selector;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Everything that comes and goes on a broker, over and over: a leak shows as growth. */
final class Mixed {
  private interface Round {
    void run(int number) throws Exception;
  }

  private final Target target;
  private final long endNanos;

  Mixed(Target target, int seconds) {
    this.target = target;
    endNanos = System.nanoTime() + seconds * 1_000_000_000L;
  }

  void run() throws Exception {
    target.create("events", 6, "segment.bytes=4194304", "retention.bytes=16777216");
    target.create("state", 3, "segment.bytes=1048576", "cleanup.policy=compact");
    ExecutorService threads = Executors.newCachedThreadPool();
    try (var plain = target.producer(Map.of());
        var transactional = target.producer(Map.of("transactional.id", "mixed"))) {
      transactional.initTransactions();
      Map<String, Future<Integer>> rounds = new TreeMap<>();
      rounds.put(
          "thousands_of_records",
          threads.submit(() -> repeat(200, n -> write(plain, "events", n, 1000))));
      rounds.put(
          "transactions", threads.submit(() -> repeat(100, n -> transact(transactional, n))));
      rounds.put("consumers", threads.submit(() -> repeat(3000, this::consume)));
      rounds.put("fifties_of_sockets", threads.submit(() -> repeat(3000, this::subscribe)));
      rounds.put("topics", threads.submit(() -> repeat(2000, this::passingTopic)));
      for (var round : rounds.entrySet()) {
        Load.print(round.getKey(), round.getValue().get());
      }
    } finally {
      threads.shutdownNow();
    }
  }

  private int repeat(long periodMs, Round round) throws Exception {
    int done = 0;
    for (long due = System.nanoTime(); System.nanoTime() < endNanos; due += periodMs * 1_000_000) {
      Load.waitUntil(due);
      round.run(done++);
    }
    return done;
  }

  private void write(KafkaProducer<byte[], byte[]> producer, String topic, int round, int count)
      throws Exception {
    List<Future<?>> sent = new ArrayList<>();
    for (int n = round * count; sent.size() < count; n++) {
      sent.add(
          producer.send(
              new ProducerRecord<>(topic, ("k" + n % 5000).getBytes(UTF_8), target.line(n))));
    }
    for (Future<?> each : sent) each.get();
  }

  private void transact(KafkaProducer<byte[], byte[]> producer, int round) throws Exception {
    producer.beginTransaction();
    write(producer, "state", round, 50);
    if (round % 5 == 0) {
      producer.abortTransaction();
    } else {
      producer.commitTransaction();
    }
  }

  private void consume(int round) {
    String protocol = round % 2 == 0 ? "classic" : "consumer";
    try (var consumer =
        target.consumer(
            Map.of(
                "group.id",
                protocol,
                "group.protocol",
                protocol,
                "isolation.level",
                "read_committed"))) {
      consumer.subscribe(List.of("events", "state"));
      for (long start = System.nanoTime(); Load.secondsSince(start) < 2; ) {
        consumer.poll(Duration.ofMillis(200));
      }
    }
  }

  private void subscribe(int round) throws IOException {
    List<WebSocket> sockets = new ArrayList<>();
    try (Selector selector = Selector.open()) {
      while (sockets.size() < 50) {
        var socket = new WebSocket(target.httpAddress());
        sockets.add(socket);
        socket.send(
            sockets.size() == 1
                ? "{'op':'subscribe','id':'s','topic':'state','from':'snapshot'}"
                : "{'op':'subscribe','id':'s','topic':'events','filter':'value.mag > 5 && offset != "
                    + round
                    + "'}");
        socket.readBy(selector, (bytes, from, to) -> {});
      }
      for (long start = System.nanoTime(); Load.secondsSince(start) < 2; ) {
        WebSocket.poll(selector, 200);
      }
    } finally {
      for (WebSocket socket : sockets) socket.close();
    }
  }

  private void passingTopic(int round) throws Exception {
    String topic = "passing-" + round;
    target.create(topic, 4);
    // A producer that stayed would ask for the topic again, and so have it made anew.
    try (var producer = target.producer(Map.of())) {
      write(producer, topic, round, 100);
    }
    target.delete(topic);
  }
}
