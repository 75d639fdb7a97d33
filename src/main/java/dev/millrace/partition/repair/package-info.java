/**
 * Finds damage in a node's logs in the background, and repairs it from the other replicas. See
 * docs/storage.md.
 */
@NullMarked
package dev.millrace.partition.repair;

import org.jspecify.annotations.NullMarked;
