package dev.millrace.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.nio.channels.Selector;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** One producer, many WebSocket subscribers. Every subscriber must get every record, in order. */
final class Fanout {
  private static final int WARM_UP_SECONDS = 30;
  private static final int SECONDS = 10;

  /** Deliveries by delay, in tenths of a millisecond. */
  private final long[] delays = new long[300_000];

  private final Target target;
  private final String topic;
  private long delivered;

  Fanout(Target target, String topic) {
    this.target = target;
    this.topic = topic;
  }

  void measure(int subscribers, int rate) throws Exception {
    Selector selector = Selector.open();
    for (int i = 0; i < subscribers; i++) {
      new WebSocket(target.httpAddress()).subscribe(topic).readBy(selector, new Subscriber());
    }
    try (var producer = target.producer(Map.of("linger.ms", "0"))) {
      double cpu = 0;
      for (int seconds : List.of(WARM_UP_SECONDS, SECONDS)) {
        Arrays.fill(delays, 0);
        delivered = 0;
        cpu = target.processes.cpuSeconds();
        var sending = CompletableFuture.runAsync(() -> send(producer, seconds, rate));
        while (delivered < (long) seconds * rate * subscribers) {
          if (!WebSocket.poll(selector, 30_000))
            throw new IllegalStateException("stalled at " + delivered);
        }
        sending.get();
      }
      Load.print(
          "fanout.server_us_per_delivery", (target.processes.cpuSeconds() - cpu) * 1e6 / delivered);
      Load.print("fanout.p50_ms", percentile(0.5));
      Load.print("fanout.p99_ms", percentile(0.99));
    }
  }

  private void send(KafkaProducer<byte[], byte[]> producer, int seconds, int rate) {
    long due = System.nanoTime();
    for (int i = 0; i < seconds * rate; i++) {
      due += 1_000_000_000 / rate;
      Load.waitUntil(due);
      String value = "{\"due\":\"@" + due + "\"," + new String(target.line(i), UTF_8).substring(1);
      var unused = producer.send(new ProducerRecord<>(topic, value.getBytes(UTF_8)));
    }
  }

  private double percentile(double share) {
    int bucket = 0;
    for (long below = delays[0]; below < delivered * share; ) below += delays[++bucket];
    return (bucket + 1) / 10.0;
  }

  private final class Subscriber implements WebSocket.Reader {
    private long lastDue;

    @Override
    public void onMessage(byte[] frame, int from, int to) {
      long now = System.nanoTime();
      for (int i = from; i < to; i++) {
        if (frame[i] != '@') continue;
        long due = 0;
        while (frame[++i] != '"') due = due * 10 + frame[i] - '0';
        if (due <= lastDue) throw new IllegalStateException("a record came twice or out of order");
        lastDue = due;
        delays[(int) Math.min((now - due) / 100_000, delays.length - 1)]++;
        delivered++;
      }
    }
  }
}
