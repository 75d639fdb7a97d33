/**
 * The requests that a partition's owner serves, and how to find that owner. Start with {@link
 * dev.millrace.partition.api.PartitionRequest}.
 */
@NullMarked
package dev.millrace.partition.api;

import org.jspecify.annotations.NullMarked;
