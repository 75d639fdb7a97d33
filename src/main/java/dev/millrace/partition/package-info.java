/**
 * The verticles that own partitions: they order and deduplicate writes, serve reads, and wake
 * waiting readers.
 */
@NullMarked
package dev.millrace.partition;

import org.jspecify.annotations.NullMarked;
