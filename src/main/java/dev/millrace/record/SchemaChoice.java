package dev.millrace.record;

import org.jspecify.annotations.Nullable;

/**
 * The schema by which the broker is to encode a key or a value that is given as JSON: that of an
 * id, or else of a subject's version.
 *
 * @param version null for the latest
 * @param message which of a Protobuf schema's messages, if not the first
 * @param original in base64, bytes to store if they decode to the JSON, which has other encodings
 */
public record SchemaChoice(
    @Nullable Integer id,
    @Nullable String subject,
    @Nullable Integer version,
    @Nullable String message,
    @Nullable String original) {}
