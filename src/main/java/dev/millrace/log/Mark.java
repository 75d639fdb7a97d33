package dev.millrace.log;

import dev.millrace.record.Batch;

/**
 * An entry of a segment's sparse index.
 *
 * @param newestBefore the largest timestamp in the segment before this place
 * @param fingerprint of the batch that starts here, which exposes an index of other contents
 */
record Mark(long offset, long position, long newestBefore, int fingerprint) {
  /** The start of a segment needs no entry. */
  static Mark startOf(SegmentInfo segment) {
    return new Mark(segment.baseOffset(), 0, Batch.NO_TIMESTAMP, 0);
  }

  static int fingerprintOf(Batch header) {
    return header.storedChecksum() ^ Long.hashCode(header.baseOffset());
  }

  Boundary boundary() {
    return new Boundary(offset, position);
  }
}
