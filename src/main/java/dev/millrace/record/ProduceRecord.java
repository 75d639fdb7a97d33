package dev.millrace.record;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A record to produce. Without a partition, its key picks one. Without a timestamp, it gets the
 * current time. A key or value that has a schema is JSON, which the broker encodes.
 */
@SuppressWarnings("ArrayRecordComponent") // Carried, never compared.
public record ProduceRecord(
    @Nullable Integer partition,
    @Nullable Long timestamp,
    byte @Nullable [] key,
    byte @Nullable [] value,
    List<Header> headers,
    @Nullable SchemaChoice keySchema,
    @Nullable SchemaChoice valueSchema) {
  public ProduceRecord(
      @Nullable Integer partition,
      @Nullable Long timestamp,
      byte @Nullable [] key,
      byte @Nullable [] value,
      List<Header> headers) {
    this(partition, timestamp, key, value, headers, null, null);
  }
}
