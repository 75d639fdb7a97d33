package dev.millrace.log.read;

import dev.millrace.log.format.BatchBoundary;

/** The arguments of {@code Log.read}. */
public record ReadRequest(long offset, long upToOffset, int maxBytes, boolean atLeastOne) {
  /** Whether a slice from {@code start} that now ends at {@code end} may grow to {@code next}. */
  boolean allows(BatchBoundary start, BatchBoundary end, BatchBoundary next) {
    return next.offset() <= upToOffset
        && (next.position() - start.position() <= maxBytes || (atLeastOne && end.equals(start)));
  }
}
