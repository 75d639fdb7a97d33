package dev.millrace.record;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A record to write. Without a partition its key places it; without a timestamp it is of now. */
@SuppressWarnings("ArrayRecordComponent") // Carried, never compared.
public record ProduceRecord(
    @Nullable Integer partition,
    @Nullable Long timestamp,
    byte @Nullable [] key,
    byte @Nullable [] value,
    List<Header> headers) {}
