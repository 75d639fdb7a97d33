package dev.millrace.bench;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.function.IntPredicate;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** From when a record was due to be sent until a consumer holds it, at 2,000 records a second. */
final class Latency implements AutoCloseable {
  static final int PER_SECOND = 2000;
  private static final byte LAST = 1;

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
      print("latency", latency.delays(10));
    }
    target.delete("latency");
  }

  /** The delays of the records that fall due while the task runs. */
  long[] during(Callable<?> task) throws Exception {
    var running = new FutureTask<>(task);
    new Thread(running).start();
    long[] delays = delays(sent -> !running.isDone());
    running.get();
    return delays;
  }

  static void print(String name, long[] timed) {
    Arrays.sort(timed);
    Load.print(name + ".p50_ms", timed[timed.length / 2] / 1e6);
    Load.print(name + ".p99_ms", timed[timed.length * 99 / 100] / 1e6);
  }

  @Override
  public void close() {
    producer.close();
    consumer.close();
  }

  long[] delays(int seconds) throws Exception {
    return delays(sent -> sent < seconds * PER_SECOND);
  }

  private long[] delays(IntPredicate goesOn) throws Exception {
    var sending = CompletableFuture.runAsync(() -> send(goesOn));
    LongStream.Builder delays = LongStream.builder();
    for (boolean isOver = false; !isOver; ) {
      var records = consumer.poll(Duration.ofSeconds(30));
      if (records.isEmpty()) throw new IllegalStateException("no record came for 30 s");
      for (var record : records) {
        ByteBuffer key = ByteBuffer.wrap(record.key());
        delays.add(System.nanoTime() - key.getLong());
        isOver = key.get() == LAST;
      }
    }
    sending.get();
    return delays.build().toArray();
  }

  /** A key holds when its record was due, and whether it is the last. */
  private void send(IntPredicate goesOn) {
    long due = System.nanoTime();
    boolean more = true;
    for (int i = 0; more; i++) {
      due += 1_000_000_000 / PER_SECOND;
      Load.waitUntil(due);
      more = goesOn.test(i + 1);
      byte[] key = ByteBuffer.allocate(9).putLong(due).put(more ? 0 : LAST).array();
      var unused = producer.send(new ProducerRecord<>("latency", key, target.line(i)));
    }
  }
}
