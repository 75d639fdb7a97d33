/**
 * Pipes, which connect topics to tables, files and other applications, as Kafka Connect's
 * connectors do. Each node runs every pipe as a member of that pipe's consumer group. This package
 * manages them: start at {@link dev.millrace.pipe.PipeVerticle}. {@code definition} parses a pipe,
 * {@code runtime} moves its records, and {@code sql}, {@code file} and {@code http} have the
 * sources and sinks outside the broker.
 */
@NullMarked
package dev.millrace.pipe;

import org.jspecify.annotations.NullMarked;
