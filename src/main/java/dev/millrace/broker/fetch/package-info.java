/**
 * The read path. Start at {@code PartitionReader}; {@code DelayedFetch} is the long poll behind a
 * Fetch request.
 */
@NullMarked
package dev.millrace.broker.fetch;

import org.jspecify.annotations.NullMarked;
