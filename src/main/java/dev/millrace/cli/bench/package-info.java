/** The command that measures throughput and latency. */
@NullMarked
package dev.millrace.cli.bench;

import org.jspecify.annotations.NullMarked;
