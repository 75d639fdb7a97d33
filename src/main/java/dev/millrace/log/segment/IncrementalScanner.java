package dev.millrace.log.segment;

import dev.millrace.disk.DiskFile;
import dev.millrace.log.format.BatchBoundary;
import dev.millrace.log.format.LeaderEpochHistory;
import dev.millrace.log.format.LogFolder;
import dev.millrace.log.format.SegmentInfo;
import dev.millrace.record.Batch;
import java.io.IOException;
import java.util.List;

/** Scans the batches of several segments in short steps, on workers. Throws at damage. */
public final class IncrementalScanner {
  /** A compressed batch is taken to cost this many times its size. */
  private static final int COMPRESSED_COST = 8;

  private static final int MAX_DOUBLED_BYTES = 1 << 20;

  public interface Visitor {
    /** Returns whether to continue. The next batch overwrites this one. */
    boolean visit(Batch batch) throws IOException;
  }

  private final LogFolder folder;
  private final List<SegmentInfo> segments;
  private final LeaderEpochHistory epochs;
  private final long fromOffset;

  private int index;
  private BatchBoundary next;

  /**
   * Reused, or a whole log would pass through the heap, and garbage collection stops every thread.
   */
  private byte[] buffer = {};

  /** Skips the batches, and the damage, that lie wholly below {@code fromOffset}. */
  public IncrementalScanner(
      LogFolder folder, List<SegmentInfo> segments, LeaderEpochHistory epochs, long fromOffset) {
    this.folder = folder;
    this.segments = segments;
    this.epochs = epochs;
    this.fromOffset = fromOffset;
    next = new BatchBoundary(0, 0);
  }

  /** No batch that is still to come ends below this offset. */
  public long offset() {
    boolean isAtStart = next.position() == 0 && index < segments.size();
    return Math.max(fromOffset, isAtStart ? segments.get(index).baseOffset() : next.offset());
  }

  /** Returns false at the end of the last segment, or once the visitor has returned false. */
  public boolean step(int maxBytes, Visitor visitor) throws IOException {
    if (index == segments.size()) {
      return false;
    }
    SegmentInfo segment = segments.get(index);
    try (DiskFile file = BatchScanner.openSegment(folder, segment)) {
      if (next.position() == 0) {
        next =
            folder
                .index(segment.baseOffset())
                .floor(segment, file, entry -> entry.offset() <= fromOffset)
                .boundary();
      }
      BatchScanner scanner = BatchScanner.of(folder, segment, file, next, epochs);
      for (long cost = 0; scanner.nextReaching(fromOffset); ) {
        Batch batch = scanner.loadBatch(bufferFor(scanner.header().size()));
        // Check this second read too, because compaction may give the bytes a new checksum.
        if (batch.storedChecksum() != scanner.header().storedChecksum()
            || !batch.checksumMatches()) {
          throw new DamagedSegmentException(
              new DamagedRange(
                  folder.segment(segment.baseOffset()), scanner.before(), scanner.after()));
        }
        if (!visitor.visit(batch)) {
          return false;
        }
        cost += (long) batch.size() * (batch.isCompressed() ? COMPRESSED_COST : 1);
        if (cost >= maxBytes) {
          next = scanner.after();
          return true;
        }
      }
    }
    next = new BatchBoundary(0, 0);
    return ++index < segments.size();
  }

  private byte[] bufferFor(int size) {
    if (buffer.length < size) {
      buffer = new byte[Math.max(size, Math.min(2 * size, MAX_DOUBLED_BYTES))];
    }
    return buffer;
  }
}
