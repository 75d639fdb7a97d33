package dev.millrace.cli.bench;

import dev.millrace.cli.common.CommandException;
import dev.millrace.cli.common.ProgressBar;
import dev.millrace.cli.common.ServerOptions;
import dev.millrace.cli.common.Terminal;
import dev.millrace.cli.common.TextFormat;
import dev.millrace.client.internal.common.ClientErrors;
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

/**
 * Runs a benchmark with one producer and one consumer in this process, so that both read the same
 * clock.
 */
final class BenchRunner implements AutoCloseable {
  private static final int TIMEOUT_MS = 30_000;
  private static final int PAYLOAD_POOL_BYTES = 4 << 20;
  private static final int PROGRESS_STEPS = 1000;
  private static final Duration MAX_LAG = Duration.ofSeconds(15);
  private static final long POLL_NANOS = 1_000_000;

  private final BenchPlan plan;
  private final Terminal terminal;
  private final BooleanSupplier interrupted;
  private final LatencyRecorder acknowledged = new LatencyRecorder();
  private final LatencyRecorder received = new LatencyRecorder();
  private final AtomicReference<@Nullable Exception> failure = new AtomicReference<>();
  private final SplittableRandom random = new SplittableRandom(1);
  private final byte[] payloadPool = new byte[PAYLOAD_POOL_BYTES];
  private final KafkaProducer<byte[], byte[]> producer;
  private final BenchConsumer consumer;

  BenchRunner(
      BenchPlan plan, ServerOptions server, Terminal terminal, BooleanSupplier interrupted) {
    this.plan = plan;
    this.terminal = terminal;
    this.interrupted = interrupted;
    // Sixteen letters, so that a codec can at best halve the values.
    for (int at = 0; at < payloadPool.length; at++) {
      payloadPool[at] = (byte) ('a' + random.nextInt(16));
    }
    Map<String, Object> settings = server.properties();
    settings.put("compression.type", plan.compression().name().toLowerCase(Locale.ROOT));
    settings.put("linger.ms", plan.rate() == null ? 5 : 0);
    settings.put("batch.size", 128 << 10);
    settings.put("buffer.memory", 8 << 20);
    settings.put("delivery.timeout.ms", TIMEOUT_MS);
    settings.put("max.block.ms", TIMEOUT_MS);
    producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
    consumer = new BenchConsumer(plan, server.properties(), received, this::fail);
  }

  BenchReport measure() {
    // Keeps connection setup out of the measurement, even without a warm-up.
    runPhase("Connecting", new BenchPlan.Limit(1, Long.MAX_VALUE));
    runPhase("Warming up", plan.warmUp());
    long startNanos = runPhase("Measuring", plan.measured());
    long minElapsedNanos = plan.dueNanos(acknowledged.count(), 1);
    return new BenchReport(
        plan.size(),
        plan.partitions(),
        plan.rate(),
        acknowledged.stats(startNanos, minElapsedNanos, plan.size()),
        received.stats(startNanos, minElapsedNanos, plan.size()));
  }

  @Override
  public void close() {
    try (consumer) {
      producer.close(Duration.ZERO);
    }
  }

  /**
   * Sends up to the limit, and waits until every record is acknowledged and consumed. Returns the
   * start time.
   */
  private long runPhase(String label, BenchPlan.Limit limit) {
    acknowledged.reset();
    received.reset();
    try (var progress = new ProgressBar(terminal, label, PROGRESS_STEPS)) {
      long startNanos = System.nanoTime();
      long sent = 0;
      while (shouldContinue()) {
        long elapsedNanos = System.nanoTime() - startNanos;
        long dueNanos = plan.dueNanos(sent, elapsedNanos);
        double fractionDone = limit.fractionDone(sent, dueNanos);
        if (fractionDone >= 1) {
          break;
        }
        if (elapsedNanos - dueNanos > MAX_LAG.toNanos()) {
          throw new CommandException(
              "Sending fell %d s behind; choose a lower --rate, or none to find the highest"
                  .formatted(MAX_LAG.toSeconds()));
        }
        if (dueNanos > elapsedNanos) {
          LockSupport.parkNanos(dueNanos - elapsedNanos);
        } else {
          send(startNanos + dueNanos);
          sent++;
          progress.update(
              (long) (fractionDone * PROGRESS_STEPS),
              () -> TextFormat.count(received.count(), "record"));
        }
      }
      awaitArrival(sent);
      return startNanos;
    }
  }

  private void send(long dueNanos) {
    int from = random.nextInt(payloadPool.length - plan.size());
    byte[] value = Arrays.copyOfRange(payloadPool, from, from + plan.size());
    ByteBuffer.wrap(value).putLong(dueNanos);
    var unused =
        producer.send(
            new ProducerRecord<>(plan.topic(), value),
            (metadata, error) -> {
              if (error == null) {
                acknowledged.record(dueNanos, System.nanoTime());
              } else {
                fail(error);
              }
            });
  }

  private void awaitArrival(long sent) {
    long arrived = 0;
    long lastProgressNanos = System.nanoTime();
    while (shouldContinue() && arrived < sent) {
      LockSupport.parkNanos(POLL_NANOS);
      long arrivedNow = Math.min(acknowledged.count(), received.count());
      if (arrivedNow > arrived) {
        arrived = arrivedNow;
        lastProgressNanos = System.nanoTime();
      } else if (Duration.ofNanos(System.nanoTime() - lastProgressNanos).toMillis() > TIMEOUT_MS) {
        throw new CommandException(
            TextFormat.count(sent - arrived, "record") + " did not arrive in time");
      }
    }
  }

  private boolean shouldContinue() {
    Exception first = failure.get();
    if (first != null) {
      throw ClientErrors.translate(first);
    }
    return !interrupted.getAsBoolean();
  }

  private void fail(Exception error) {
    failure.compareAndSet(null, error);
  }
}
