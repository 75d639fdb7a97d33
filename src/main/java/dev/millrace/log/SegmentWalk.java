package dev.millrace.log;

import dev.millrace.disk.DiskFile;
import dev.millrace.record.Batch;
import java.io.IOException;
import java.util.List;

/** Goes through the batches of sealed segments in short steps, on workers. Damage stops it. */
final class SegmentWalk {
  /** A compressed batch is taken to cost this many times its size. */
  private static final int COMPRESSED_COST = 8;

  private static final int ROOMY_BYTES = 1 << 20;

  interface Visitor {
    /** Says whether to go on. The next batch overwrites this one. */
    boolean visit(Batch batch) throws IOException;
  }

  private final LogFolder folder;
  private final List<SegmentInfo> segments;
  private final EpochHistory epochs;
  private final long fromOffset;

  private int index;
  private Boundary next;

  /** Reused, or a whole log would pass through the heap, and its collections stop every thread. */
  private byte[] room = {};

  /** It leaves out the batches, and the damage, that lie wholly below {@code fromOffset}. */
  SegmentWalk(LogFolder folder, List<SegmentInfo> segments, EpochHistory epochs, long fromOffset) {
    this.folder = folder;
    this.segments = segments;
    this.epochs = epochs;
    this.fromOffset = fromOffset;
    next = new Boundary(0, 0);
  }

  /** No batch that is still to come ends below this offset. */
  long offset() {
    boolean isAtStart = next.position() == 0 && index < segments.size();
    return Math.max(fromOffset, isAtStart ? segments.get(index).baseOffset() : next.offset());
  }

  /** Says whether there is more, which there is not once the visitor has had enough. */
  boolean step(int maxBytes, Visitor visitor) throws IOException {
    if (index == segments.size()) {
      return false;
    }
    SegmentInfo segment = segments.get(index);
    try (DiskFile file = folder.openToRead(segment)) {
      if (next.position() == 0) {
        next =
            folder
                .index(segment.baseOffset())
                .floor(segment, file, mark -> mark.offset() <= fromOffset)
                .boundary();
      }
      BatchScanner scanner = folder.scan(segment, file, next, epochs);
      for (long cost = 0; scanner.nextReaching(fromOffset); ) {
        Batch batch = scanner.loadBatch(roomFor(scanner.header().size()));
        // These bytes were read a second time, and may be about to get a new checksum.
        if (batch.storedChecksum() != scanner.header().storedChecksum()
            || !batch.checksumMatches()) {
          throw new Damage.Found(
              new Damage(folder.segment(segment.baseOffset()), scanner.before(), scanner.after()));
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
    next = new Boundary(0, 0);
    return ++index < segments.size();
  }

  private byte[] roomFor(int size) {
    if (room.length < size) {
      room = new byte[Math.max(size, Math.min(2 * size, ROOMY_BYTES))];
    }
    return room;
  }
}
