package dev.millrace.record;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A record's contents, without its offset. A null value is a tombstone. */
@SuppressWarnings("ArrayRecordComponent") // Carried, never compared.
public record RecordContents(
    long timestamp, byte @Nullable [] key, byte @Nullable [] value, List<Header> headers) {}
