/**
 * The {@code bench} command, which measures throughput and latency. {@code BenchCommand} has the
 * options, and {@code BenchRunner} the measurement.
 */
@NullMarked
package dev.millrace.cli.bench;

import org.jspecify.annotations.NullMarked;
