package dev.millrace.cli.produce;

import dev.millrace.cli.input.RecordSource.InputRecord;
import dev.millrace.record.CompressionCodec;
import dev.millrace.record.Header;
import dev.millrace.record.ProduceRecord;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Semaphore;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/** Sends records in order, with bounded bytes in flight, until one fails. */
final class RecordSender implements AutoCloseable {
  private static final int IN_FLIGHT_BYTES = 8 << 20;
  private static final int BATCH_BYTES = 128 << 10;
  private static final int TIMEOUT_MS = 30_000;
  private static final int CLOCK_SLACK_MS = 60_000;

  /** An allowance for the producer's bookkeeping for a record, and for the batch header. */
  private static final int RECORD_OVERHEAD = 200;

  private record Connection(KafkaProducer<byte[], byte[]> producer, TargetTopic.Limits limits) {}

  private final TargetTopic target;
  private final CompressionCodec codec;
  private final SendResults results;
  private final Semaphore inFlightBytes = new Semaphore(IN_FLIGHT_BYTES);
  private volatile @Nullable Connection connection;
  private long sent;
  private volatile boolean stopped;

  RecordSender(TargetTopic target, CompressionCodec codec, SendResults results) {
    this.target = target;
    this.codec = codec;
    this.results = results;
  }

  /** False once no more should be sent. The topic is not created before the first record. */
  boolean send(InputRecord input) {
    if (stopped) {
      return false;
    }
    Connection open = connection;
    if (open == null) {
      open = connect();
      connection = open;
    }
    ProduceRecord record = input.record();
    if (record.partition() != null) {
      target.ensurePartition(record.partition(), input.line());
    }
    // A rejection fails the whole batch while later batches succeed. Sending a doubtful record
    // alone keeps the stored records a prefix of the input.
    boolean sendAlone = mayBeRejected(record, open.limits());
    if (sendAlone) {
      open.producer().flush();
    }
    sendAsync(input, open.producer());
    if (sendAlone) {
      open.producer().flush();
    }
    return !stopped;
  }

  /** Waits until every record is acknowledged or has failed. */
  @Override
  public void close() {
    stop(Duration.ofMillis(2L * TIMEOUT_MS));
  }

  /** Thread-safe. Records that are not acknowledged within the timeout are in doubt. */
  void stop(Duration timeout) {
    stopped = true;
    target.close();
    Connection open = connection;
    if (open != null) {
      open.producer().close(timeout);
    }
  }

  private void sendAsync(InputRecord input, KafkaProducer<byte[], byte[]> producer) {
    int permits = (int) Math.min(size(input.record()), IN_FLIGHT_BYTES);
    inFlightBytes.acquireUninterruptibly(permits);
    if (stopped) {
      return;
    }
    long number = ++sent;
    long line = input.line();
    try {
      var unused =
          producer.send(
              toProducerRecord(input.record()),
              (metadata, failure) -> {
                if (failure == null) {
                  results.stored(number, metadata.partition(), metadata.offset());
                } else {
                  fail(number, line, failure);
                }
                inFlightBytes.release(permits);
              });
    } catch (KafkaException | IllegalStateException failure) {
      if (!stopped) {
        fail(number, line, failure);
      }
    }
  }

  private void fail(long number, long line, Exception error) {
    stopped = true;
    results.failed(number, line, error);
  }

  private Connection connect() {
    TargetTopic.Limits limits = target.open();
    Map<String, Object> settings = target.clientProperties();
    settings.put("batch.size", Math.min(BATCH_BYTES, limits.maxBatchBytes()));
    settings.put("compression.type", codec.name().toLowerCase(Locale.ROOT));
    // Leave the size check to the broker, whose error names the setting.
    settings.put("max.request.size", CompressionCodec.MAX_DECOMPRESSED_BYTES);
    settings.put("buffer.memory", CompressionCodec.MAX_DECOMPRESSED_BYTES);
    settings.put("delivery.timeout.ms", TIMEOUT_MS);
    settings.put("max.block.ms", TIMEOUT_MS);
    return new Connection(
        new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer()),
        limits);
  }

  private ProducerRecord<byte[], byte[]> toProducerRecord(ProduceRecord record) {
    var converted =
        new ProducerRecord<byte[], byte[]>(
            target.name(), record.partition(), record.key(), record.value()) {
          /** The constructor rejects -1, which a record without a timestamp must keep. */
          @Override
          public @Nullable Long timestamp() {
            return record.timestamp();
          }
        };
    record.headers().forEach(header -> converted.headers().add(header.name(), header.value()));
    return converted;
  }

  private static boolean mayBeRejected(ProduceRecord record, TargetTopic.Limits limits) {
    Long timestamp = record.timestamp();
    return size(record) > limits.maxBatchBytes()
        || (limits.needsKeys() && record.key() == null)
        || (timestamp != null && timestamp > System.currentTimeMillis() + CLOCK_SLACK_MS);
  }

  private static long size(ProduceRecord record) {
    long size = RECORD_OVERHEAD + length(record.key()) + length(record.value());
    for (Header header : record.headers()) {
      size += 3L * header.name().length() + length(header.value()) + 2 * Integer.BYTES;
    }
    return size;
  }

  private static long length(byte @Nullable [] bytes) {
    return bytes == null ? 0 : bytes.length;
  }
}
