package dev.millrace.log;

/** The arguments of {@link Log#read}. */
record ReadRequest(long offset, long upToOffset, int maxBytes, boolean atLeastOne) {
  /** Whether a slice from {@code start} that now ends at {@code end} may grow to {@code next}. */
  boolean allows(Boundary start, Boundary end, Boundary next) {
    return next.offset() <= upToOffset
        && (next.position() - start.position() <= maxBytes || (atLeastOne && end.equals(start)));
  }
}
