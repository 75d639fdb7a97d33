package dev.millrace.cli.records;

import dev.millrace.broker.Draft;
import dev.millrace.cli.input.RecordSource.Entry;
import dev.millrace.record.Codec;
import dev.millrace.record.Header;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Semaphore;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/** Sends records in order, with a bounded number on their way, until one is refused. */
final class Sender implements AutoCloseable {
  private static final int IN_FLIGHT_BYTES = 8 << 20;
  private static final int BATCH_BYTES = 128 << 10;
  private static final int TIMEOUT_MS = 30_000;
  private static final int CLOCK_SLACK_MS = 60_000;

  /** Room for what the client keeps for a record, and for a batch's framing around it. */
  private static final int RECORD_OVERHEAD = 200;

  private record Connection(KafkaProducer<byte[], byte[]> producer, Target.Rules rules) {}

  private final Target target;
  private final Codec codec;
  private final Receipts receipts;
  private final Semaphore room = new Semaphore(IN_FLIGHT_BYTES);
  private volatile @Nullable Connection connection;
  private long sent;
  private volatile boolean stopped;

  Sender(Target target, Codec codec, Receipts receipts) {
    this.target = target;
    this.codec = codec;
    this.receipts = receipts;
  }

  /** False once no more should be sent. The topic is not created before the first record. */
  boolean send(Entry entry) {
    if (stopped) {
      return false;
    }
    Connection open = connection;
    if (open == null) {
      open = connect();
      connection = open;
    }
    Draft draft = entry.draft();
    if (draft.partition() != null) {
      target.makeRoomFor(draft.partition(), entry.line());
    }
    // A refusal takes the whole batch, and lets later ones by. Alone, it leaves a clean cut.
    boolean alone = mayBeRefused(draft, open.rules());
    if (alone) {
      open.producer().flush();
    }
    hand(entry, open.producer());
    if (alone) {
      open.producer().flush();
    }
    return !stopped;
  }

  /** Waits until every record has its receipt. */
  @Override
  public void close() {
    stop(Duration.ofMillis(2L * TIMEOUT_MS));
  }

  /** For any thread. Records that have no answer by then are in doubt. */
  void stop(Duration patience) {
    stopped = true;
    target.close();
    Connection open = connection;
    if (open != null) {
      open.producer().close(patience);
    }
  }

  private void hand(Entry entry, KafkaProducer<byte[], byte[]> producer) {
    int weight = (int) Math.min(size(entry.draft()), IN_FLIGHT_BYTES);
    room.acquireUninterruptibly(weight);
    if (stopped) {
      return;
    }
    long number = ++sent;
    long line = entry.line();
    try {
      var unused =
          producer.send(
              toRecord(entry.draft()),
              (place, failure) -> {
                if (failure == null) {
                  receipts.stored(number, place.partition(), place.offset());
                } else {
                  refuse(number, line, failure);
                }
                room.release(weight);
              });
    } catch (KafkaException | IllegalStateException failure) {
      if (!stopped) {
        refuse(number, line, failure);
      }
    }
  }

  private void refuse(long number, long line, Exception why) {
    stopped = true;
    receipts.refused(number, line, why);
  }

  private Connection connect() {
    Target.Rules rules = target.open();
    Map<String, Object> settings = target.clientProperties();
    settings.put("batch.size", Math.min(BATCH_BYTES, rules.maxBatchBytes()));
    settings.put("compression.type", codec.name().toLowerCase(Locale.ROOT));
    // The broker judges a record's size, and names the setting.
    settings.put("max.request.size", Codec.MAX_DECOMPRESSED_BYTES);
    settings.put("buffer.memory", Codec.MAX_DECOMPRESSED_BYTES);
    settings.put("delivery.timeout.ms", TIMEOUT_MS);
    settings.put("max.block.ms", TIMEOUT_MS);
    return new Connection(
        new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer()), rules);
  }

  private ProducerRecord<byte[], byte[]> toRecord(Draft draft) {
    var record =
        new ProducerRecord<byte[], byte[]>(
            target.name(), draft.partition(), draft.key(), draft.value()) {
          /** The constructor refuses -1, which a record that never had a time must keep. */
          @Override
          public @Nullable Long timestamp() {
            return draft.timestamp();
          }
        };
    draft.headers().forEach(header -> record.headers().add(header.name(), header.value()));
    return record;
  }

  private static boolean mayBeRefused(Draft draft, Target.Rules rules) {
    Long timestamp = draft.timestamp();
    return size(draft) > rules.maxBatchBytes()
        || (rules.needsKeys() && draft.key() == null)
        || (timestamp != null && timestamp > System.currentTimeMillis() + CLOCK_SLACK_MS);
  }

  private static long size(Draft draft) {
    long size = RECORD_OVERHEAD + length(draft.key()) + length(draft.value());
    for (Header header : draft.headers()) {
      size += 3L * header.name().length() + length(header.value()) + 2 * Integer.BYTES;
    }
    return size;
  }

  private static long length(byte @Nullable [] bytes) {
    return bytes == null ? 0 : bytes.length;
  }
}
