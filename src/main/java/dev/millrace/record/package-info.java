/**
 * Kafka's record batch, the one form in which records are stored: its layout, checks, reader and
 * builder, and conversion to and from the legacy format (magic 0 and 1, which the docs call the
 * classic message layout).
 */
@NullMarked
package dev.millrace.record;

import org.jspecify.annotations.NullMarked;
