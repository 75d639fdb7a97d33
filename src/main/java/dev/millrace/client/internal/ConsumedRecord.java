package dev.millrace.client.internal;

import dev.millrace.client.Header;
import dev.millrace.client.StoredRecord;
import io.vertx.core.buffer.Buffer;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** A record as Kafka's consumer gave it. */
final class ConsumedRecord implements StoredRecord {
  private final String topicId;
  private final ConsumerRecord<byte[], byte[]> record;

  ConsumedRecord(String topicId, ConsumerRecord<byte[], byte[]> record) {
    this.topicId = topicId;
    this.record = record;
  }

  @Override
  public String id() {
    return topicId + ":" + partition() + ":" + offset();
  }

  @Override
  public String topic() {
    return record.topic();
  }

  @Override
  public int partition() {
    return record.partition();
  }

  @Override
  public long offset() {
    return record.offset();
  }

  @Override
  public Instant timestamp() {
    return Instant.ofEpochMilli(record.timestamp());
  }

  @Override
  public @Nullable Buffer key() {
    return buffer(record.key());
  }

  @Override
  public @Nullable Buffer value() {
    return buffer(record.value());
  }

  @Override
  public List<Header> headers() {
    return Arrays.stream(record.headers().toArray())
        .map(each -> new Header(each.key(), buffer(each.value())))
        .toList();
  }

  /** Without the contents, which may be large or secret. */
  @Override
  public String toString() {
    return topic() + "/" + partition() + "@" + offset();
  }

  private static @Nullable Buffer buffer(byte @Nullable [] bytes) {
    return bytes == null ? null : Buffer.buffer(bytes);
  }
}
