package dev.millrace.log.segment;

import dev.millrace.log.format.BatchBoundary;
import dev.millrace.log.format.SegmentIndex;
import dev.millrace.log.util.BinarySearch;
import dev.millrace.record.Batch;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * An in-memory index of the batches that this process recently appended to a segment. They are
 * still in the page cache, so the event loop may read them. A ring has the last few batch
 * boundaries; earlier ones are found by reading headers from a sparse entry.
 */
public final class RecentBatches {
  private static final long KEEP_MS = 60_000;
  private static final long KEEP_BYTES = 256L << 20;
  private static final int MAX_RING = 128;

  private record SparseEntry(long offset, long position, long appendedMs) {}

  private final List<SparseEntry> sparse = new ArrayList<>();

  /** The log's count of appended bytes that corresponds to the segment's first byte. */
  private final long appendedAtStart;

  /** Offset and position of each boundary, side by side. The capacity is a power of two. */
  private long[] ring = new long[2 * 8];

  private int oldest;
  private int count;
  private boolean isContiguous = true;

  RecentBatches(BatchBoundary from, long appendedBytes) {
    appendedAtStart = appendedBytes - from.position();
    addToRing(from.offset(), from.position());
  }

  /** Indexes a batch that is about to be added to the segment. */
  void add(SegmentExtent segment, Batch header, long nowMs) {
    isContiguous &= header.baseOffset() == segment.endOffset();
    SparseEntry last = sparse.isEmpty() ? null : sparse.get(sparse.size() - 1);
    if (last == null
        || segment.size() - last.position >= SegmentIndex.INTERVAL_BYTES
        || nowMs - last.appendedMs >= KEEP_MS / 2) {
      sparse.add(new SparseEntry(segment.endOffset(), segment.size(), nowMs));
    }
    addToRing(header.nextOffset(), segment.size() + header.size());
  }

  /** Drops the entries whose batches may have left the page cache. Returns whether any remain. */
  boolean expire(long nowMs, long appendedBytes) {
    int old = 0;
    while (old < sparse.size() && isOld(old, nowMs, appendedBytes)) {
      old++;
    }
    if (old > 0) {
      sparse.subList(0, old).clear();
    }
    return !sparse.isEmpty();
  }

  /** Whether each batch starts at the offset where the one before ends. */
  public boolean isContiguous() {
    return isContiguous;
  }

  public boolean contains(long offset, long nowMs, long appendedBytes) {
    int passing = BinarySearch.countPassing(sparse.size(), i -> sparse.get(i).offset <= offset);
    return passing > 0 && !isOld(passing - 1, nowMs, appendedBytes);
  }

  /**
   * The last boundary within both limits, which must not be below what this index {@link
   * #contains}.
   */
  public BatchBoundary lastWithin(long maxOffset, long maxPosition, FileWindow window)
      throws IOException {
    int passing =
        BinarySearch.countPassing(
            count, i -> offsetAt(i) <= maxOffset && positionAt(i) <= maxPosition);
    if (passing > 0) {
      return new BatchBoundary(offsetAt(passing - 1), positionAt(passing - 1));
    }
    passing =
        BinarySearch.countPassing(
            sparse.size(),
            i -> sparse.get(i).offset <= maxOffset && sparse.get(i).position <= maxPosition);
    SparseEntry entry = sparse.get(passing - 1);
    BatchBoundary last = new BatchBoundary(entry.offset, entry.position);
    while (last.offset() < maxOffset && last.position() < maxPosition) {
      BatchBoundary next = readBoundaryAfter(last, window);
      if (next.offset() > maxOffset || next.position() > maxPosition) {
        break;
      }
      last = next;
    }
    return last;
  }

  /** The end of the batch that starts at {@code start}. */
  public BatchBoundary after(BatchBoundary start, FileWindow window) throws IOException {
    int next = BinarySearch.countPassing(count, i -> positionAt(i) <= start.position());
    return next > 0
        ? new BatchBoundary(offsetAt(next), positionAt(next))
        : readBoundaryAfter(start, window);
  }

  private BatchBoundary readBoundaryAfter(BatchBoundary start, FileWindow window)
      throws IOException {
    Batch header = window.headerAt(start.position());
    if (header == null
        || header.baseOffset() < start.offset()
        || (isContiguous && header.baseOffset() > start.offset())) {
      throw new IOException("No batch starts at byte " + start.position());
    }
    return new BatchBoundary(header.nextOffset(), start.position() + header.size());
  }

  private boolean isOld(int index, long nowMs, long appendedBytes) {
    SparseEntry entry = sparse.get(index);
    return nowMs - entry.appendedMs > KEEP_MS
        || appendedBytes - (appendedAtStart + entry.position) > KEEP_BYTES;
  }

  private void addToRing(long offset, long position) {
    if (count == MAX_RING) {
      oldest = (oldest + 1) % MAX_RING;
      count--;
    } else if (2 * count == ring.length) {
      ring = Arrays.copyOf(ring, 2 * ring.length); // The ring has not wrapped yet.
    }
    int slot = slot(count++);
    ring[slot] = offset;
    ring[slot + 1] = position;
  }

  private long offsetAt(int index) {
    return ring[slot(index)];
  }

  private long positionAt(int index) {
    return ring[slot(index) + 1];
  }

  private int slot(int index) {
    return (2 * (oldest + index)) & (ring.length - 1);
  }
}
