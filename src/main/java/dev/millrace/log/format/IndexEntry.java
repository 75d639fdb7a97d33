package dev.millrace.log.format;

import dev.millrace.record.Batch;

/**
 * An entry of a segment's sparse index.
 *
 * @param maxTimestampBefore the largest timestamp in the segment before this position
 * @param fingerprint of the batch that starts here, to detect an index built for other contents
 */
public record IndexEntry(long offset, long position, long maxTimestampBefore, int fingerprint) {
  /** The start of a segment needs no entry. */
  static IndexEntry startOf(SegmentInfo segment) {
    return new IndexEntry(segment.baseOffset(), 0, Batch.NO_TIMESTAMP, 0);
  }

  public static int fingerprintOf(Batch header) {
    return header.storedChecksum() ^ Long.hashCode(header.baseOffset());
  }

  public BatchBoundary boundary() {
    return new BatchBoundary(offset, position);
  }
}
