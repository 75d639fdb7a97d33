package dev.millrace.json;

import org.jspecify.annotations.Nullable;

/**
 * What its schema makes of a key or a value: either {@code json} or {@code error}.
 *
 * @param type the schema's format, or null if no schema has the id
 * @param message the full name of a Protobuf message
 */
public record DecodedPayload(
    int schemaId,
    @Nullable String type,
    @Nullable String message,
    byte @Nullable [] json,
    @Nullable String error) {}
