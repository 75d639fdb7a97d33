package dev.millrace.record;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A record to produce. Without a partition, its key picks one. Without a timestamp, it gets the
 * current time.
 */
@SuppressWarnings("ArrayRecordComponent") // Carried, never compared.
public record ProduceRecord(
    @Nullable Integer partition,
    @Nullable Long timestamp,
    byte @Nullable [] key,
    byte @Nullable [] value,
    List<Header> headers) {}
