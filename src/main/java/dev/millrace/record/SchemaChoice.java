package dev.millrace.record;

import org.jspecify.annotations.Nullable;

/**
 * The schema by which the broker is to encode a key or a value that is given as JSON: that of an
 * id, or else of a subject's version.
 *
 * @param version null for the latest
 * @param message which of a Protobuf schema's messages, if not the first
 */
public record SchemaChoice(
    @Nullable Integer id,
    @Nullable String subject,
    @Nullable Integer version,
    @Nullable String message) {}
