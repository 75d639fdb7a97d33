package dev.millrace.record;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a record says, wherever it is stored. A null value is a tombstone. */
@SuppressWarnings("ArrayRecordComponent") // Carried, never compared.
public record Message(
    long timestamp, byte @Nullable [] key, byte @Nullable [] value, List<Header> headers) {}
