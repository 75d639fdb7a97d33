package dev.millrace.cli.bench;

import dev.millrace.cli.common.Failure;
import dev.millrace.cli.common.Progress;
import dev.millrace.cli.common.ServerOptions;
import dev.millrace.cli.common.Terminal;
import dev.millrace.cli.common.Text;
import dev.millrace.client.internal.Failures;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/** One producer and one consumer in this process, so that both read the same clock. */
final class Run implements AutoCloseable {
  private static final int TIMEOUT_MS = 30_000;
  private static final int NOISE_BYTES = 4 << 20;
  private static final int PROGRESS_STEPS = 1000;
  private static final Duration MOST_BEHIND = Duration.ofSeconds(15);
  private static final long NAP_NANOS = 1_000_000;

  private final Plan plan;
  private final Terminal terminal;
  private final BooleanSupplier interrupted;
  private final Meter acknowledged = new Meter();
  private final Meter received = new Meter();
  private final AtomicReference<@Nullable Exception> failure = new AtomicReference<>();
  private final SplittableRandom random = new SplittableRandom(1);
  private final byte[] noise = new byte[NOISE_BYTES];
  private final KafkaProducer<byte[], byte[]> producer;
  private final Receiver receiver;

  Run(Plan plan, ServerOptions server, Terminal terminal, BooleanSupplier interrupted) {
    this.plan = plan;
    this.terminal = terminal;
    this.interrupted = interrupted;
    // Sixteen letters, so that a codec can at best halve the values.
    for (int at = 0; at < noise.length; at++) {
      noise[at] = (byte) ('a' + random.nextInt(16));
    }
    Map<String, Object> settings = server.properties();
    settings.put("compression.type", plan.compression().name().toLowerCase(Locale.ROOT));
    settings.put("linger.ms", plan.rate() == null ? 5 : 0);
    settings.put("batch.size", 128 << 10);
    settings.put("buffer.memory", 8 << 20);
    settings.put("delivery.timeout.ms", TIMEOUT_MS);
    settings.put("max.block.ms", TIMEOUT_MS);
    producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
    receiver = new Receiver(plan, server.properties(), received, this::fail);
  }

  Report measure() {
    // Even without a warm-up, connecting is not to be measured.
    phase("Connecting", new Plan.Limit(1, Long.MAX_VALUE));
    phase("Warming up", plan.warmUp());
    long startNanos = phase("Measuring", plan.measured());
    long leastNanos = plan.dueNanos(acknowledged.count(), 1);
    return new Report(
        plan.size(),
        plan.partitions(),
        plan.rate(),
        acknowledged.figures(startNanos, leastNanos, plan.size()),
        received.figures(startNanos, leastNanos, plan.size()));
  }

  @Override
  public void close() {
    try (receiver) {
      producer.close(Duration.ZERO);
    }
  }

  /** Sends up to the limit, and waits for all of it to arrive. Returns when it began. */
  private long phase(String label, Plan.Limit limit) {
    acknowledged.reset();
    received.reset();
    try (var progress = new Progress(terminal, label, PROGRESS_STEPS)) {
      long startNanos = System.nanoTime();
      long sent = 0;
      while (goesOn()) {
        long elapsedNanos = System.nanoTime() - startNanos;
        long dueNanos = plan.dueNanos(sent, elapsedNanos);
        double share = limit.share(sent, dueNanos);
        if (share >= 1) {
          break;
        }
        if (elapsedNanos - dueNanos > MOST_BEHIND.toNanos()) {
          throw new Failure(
              "Sending fell %d s behind; choose a lower --rate, or none to find the highest"
                  .formatted(MOST_BEHIND.toSeconds()));
        }
        if (dueNanos > elapsedNanos) {
          LockSupport.parkNanos(dueNanos - elapsedNanos);
        } else {
          send(startNanos + dueNanos);
          sent++;
          progress.update(
              (long) (share * PROGRESS_STEPS), () -> Text.count(received.count(), "record"));
        }
      }
      awaitArrival(sent);
      return startNanos;
    }
  }

  private void send(long dueNanos) {
    int from = random.nextInt(noise.length - plan.size());
    byte[] value = Arrays.copyOfRange(noise, from, from + plan.size());
    ByteBuffer.wrap(value).putLong(dueNanos);
    var unused =
        producer.send(
            new ProducerRecord<>(plan.topic(), value),
            (place, refusal) -> {
              if (refusal == null) {
                acknowledged.add(dueNanos, System.nanoTime());
              } else {
                fail(refusal);
              }
            });
  }

  private void awaitArrival(long sent) {
    long arrived = 0;
    long movedNanos = System.nanoTime();
    while (goesOn() && arrived < sent) {
      LockSupport.parkNanos(NAP_NANOS);
      long now = Math.min(acknowledged.count(), received.count());
      if (now > arrived) {
        arrived = now;
        movedNanos = System.nanoTime();
      } else if (Duration.ofNanos(System.nanoTime() - movedNanos).toMillis() > TIMEOUT_MS) {
        throw new Failure(Text.count(sent - arrived, "record") + " did not arrive in time");
      }
    }
  }

  private boolean goesOn() {
    Exception first = failure.get();
    if (first != null) {
      throw Failures.translate(first);
    }
    return !interrupted.getAsBoolean();
  }

  private void fail(Exception why) {
    failure.compareAndSet(null, why);
  }
}
