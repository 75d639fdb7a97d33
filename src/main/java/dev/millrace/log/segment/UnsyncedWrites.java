package dev.millrace.log.segment;

import dev.millrace.log.format.BatchBoundary;

/**
 * What has been written to a segment since its last flush began.
 *
 * @param handle the one that made the first of these writes. Only an fsync through it is sure to
 *     report their errors
 */
public record UnsyncedWrites(SharedFile handle, BatchBoundary from) {}
