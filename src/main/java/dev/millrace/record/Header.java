package dev.millrace.record;

import org.jspecify.annotations.Nullable;

/** A record's header. Names may repeat. */
@SuppressWarnings("ArrayRecordComponent") // Carried, never compared.
public record Header(String name, byte @Nullable [] value) {}
