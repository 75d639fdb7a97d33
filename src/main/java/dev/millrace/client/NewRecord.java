package dev.millrace.client;

import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A record to send. Each {@code with} method gives a new one. Its buffers are copied when it is
 * sent, and may be used again after that call.
 */
public final class NewRecord {
  private final @Nullable Buffer key;
  private final @Nullable Buffer value;
  private final List<Header> headers;
  private final @Nullable Integer partition;
  private final @Nullable Instant timestamp;

  private NewRecord(
      @Nullable Buffer key,
      @Nullable Buffer value,
      List<Header> headers,
      @Nullable Integer partition,
      @Nullable Instant timestamp) {
    this.key = key;
    this.value = value;
    this.headers = headers;
    this.partition = partition;
    this.timestamp = timestamp;
  }

  public static NewRecord of(Buffer value) {
    return new NewRecord(null, Objects.requireNonNull(value, "value"), List.of(), null, null);
  }

  /** As UTF-8. */
  public static NewRecord of(String text) {
    return of(Buffer.buffer(text));
  }

  public static NewRecord of(JsonObject json) {
    return of(json.toBuffer());
  }

  /** A record without a value. In a compacted topic it deletes its key. */
  public static NewRecord tombstone(Buffer key) {
    return new NewRecord(Objects.requireNonNull(key, "key"), null, List.of(), null, null);
  }

  public static NewRecord tombstone(String key) {
    return tombstone(Buffer.buffer(key));
  }

  /** With the key, value, headers and timestamp of one that was read. */
  public static NewRecord copyOf(StoredRecord record) {
    Instant timestamp = record.timestamp().isBefore(Instant.EPOCH) ? null : record.timestamp();
    return new NewRecord(record.key(), record.value(), record.headers(), null, timestamp);
  }

  /** Records with one key go to one partition: that which Kafka's Java client would choose. */
  public NewRecord withKey(Buffer key) {
    return new NewRecord(Objects.requireNonNull(key, "key"), value, headers, partition, timestamp);
  }

  public NewRecord withKey(String key) {
    return withKey(Buffer.buffer(key));
  }

  /** Adds a header after the others. */
  public NewRecord withHeader(Header header) {
    List<Header> more = Stream.concat(headers.stream(), List.of(header).stream()).toList();
    return new NewRecord(key, value, more, partition, timestamp);
  }

  public NewRecord withHeader(String name, String text) {
    return withHeader(new Header(name, Buffer.buffer(text)));
  }

  /** Overrides the key's partition. */
  public NewRecord withPartition(int partition) {
    if (partition < 0) {
      throw new IllegalArgumentException("A partition may not be negative: " + partition);
    }
    return new NewRecord(key, value, headers, partition, timestamp);
  }

  /** By default the time of sending. It is stored to the millisecond. */
  public NewRecord withTimestamp(Instant timestamp) {
    if (timestamp.isBefore(Instant.EPOCH)) {
      throw new IllegalArgumentException("A timestamp may not be before 1970: " + timestamp);
    }
    return new NewRecord(key, value, headers, partition, timestamp);
  }

  public @Nullable Buffer key() {
    return key;
  }

  public @Nullable Buffer value() {
    return value;
  }

  public List<Header> headers() {
    return headers;
  }

  public @Nullable Integer partition() {
    return partition;
  }

  public @Nullable Instant timestamp() {
    return timestamp;
  }
}
