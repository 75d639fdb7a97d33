package dev.millrace.log.compaction;

import dev.millrace.disk.Disk;
import dev.millrace.disk.DiskFile;
import dev.millrace.log.format.LogFolder;
import dev.millrace.log.format.SegmentInfo;
import dev.millrace.log.format.SwapFiles;
import dev.millrace.log.segment.IncrementalScanner;
import dev.millrace.log.segment.Segment;
import dev.millrace.log.segment.SegmentExtent;
import dev.millrace.log.util.CpuThrottler;
import dev.millrace.record.Batch;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.buffer.UnpooledHeapByteBuf;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;

/**
 * Copies what the filter retains of adjacent segments into one draft file, in steps, on workers.
 */
final class SegmentRewriter {
  private static final int WRITE_BYTES = 256 << 10;

  /** Disk space that is left to producers: this much, or this share of a small disk. */
  private static final long SPARE_BYTES = 8L << 20;

  private static final int SPARE_SHARE = 32;

  private final LogFolder folder;
  private final List<SegmentInfo> sources;
  private final Supplier<IncrementalScanner> scanners;
  private final CompactionFilter filter;
  private final SegmentExtent result;
  private final long endOffset;
  private final ByteBuf unwritten =
      new UnpooledHeapByteBuf(UnpooledByteBufAllocator.DEFAULT, 256, Integer.MAX_VALUE);

  private IncrementalScanner scanner;

  /** False while a single segment is only being read, until the filter first removes something. */
  private boolean writing;

  SegmentRewriter(
      LogFolder folder,
      List<SegmentInfo> sources,
      Supplier<IncrementalScanner> scanners,
      CompactionFilter filter) {
    this.folder = folder;
    this.sources = sources;
    this.scanners = scanners;
    this.filter = filter;
    result = SegmentExtent.empty(sources.get(0).baseOffset());
    endOffset = sources.get(sources.size() - 1).endOffset();
    scanner = scanners.get();
    writing = sources.size() > 1;
  }

  /**
   * Returns whether there is more to do. After the last step, the draft is complete and fsynced.
   */
  boolean step(int maxBytes) throws IOException {
    if (!writing) {
      boolean more = filter.step(scanner, maxBytes, this::isUnchanged);
      if (writing) {
        scanner = scanners.get();
      }
      return more || writing;
    }
    Path path = SwapFiles.draft(folder);
    try (DiskFile draft =
        result.size() == 0 ? folder.disk().open(path) : folder.disk().openExisting(path)) {
      draft.truncate(result.size());
      boolean more = filter.step(scanner, maxBytes, batch -> copy(batch, draft));
      write(draft);
      draft.sync(); // In each step, so that no single fsync takes long.
      if (!more && (result.endOffset() != endOffset || result.size() > Integer.MAX_VALUE)) {
        throw new IOException(path + " cannot stand for the offsets up to " + endOffset);
      }
      return more;
    }
  }

  boolean hasDraft() {
    return writing;
  }

  /** The segment in the draft, once the last step has fsynced it. */
  Segment result() {
    result.inheritAppendTimes(sources);
    return new Segment(result, false);
  }

  private boolean isUnchanged(Batch batch) {
    writing = !batch.equals(filter.retain(batch, batch.nextOffset() == endOffset));
    return !writing;
  }

  private boolean copy(Batch batch, DiskFile draft) throws IOException {
    Batch retained = filter.retain(batch, batch.nextOffset() == endOffset);
    if (retained != null) {
      unwritten.writeBytes(retained.buffer(), retained.at(), retained.size());
      result.add(retained, 0);
      if (unwritten.readableBytes() >= WRITE_BYTES) {
        write(draft);
      }
    }
    return true;
  }

  private void write(DiskFile draft) throws IOException {
    Disk disk = folder.disk();
    long spare = Math.min(SPARE_BYTES, disk.totalBytes(folder.path()) / SPARE_SHARE);
    if (disk.usableBytes(folder.path()) < unwritten.readableBytes() + spare) {
      throw new IOException("The disk has no room for a compacted copy of a segment");
    }
    draft.write(result.size() - unwritten.readableBytes(), unwritten.nioBuffer());
    CpuThrottler.maybeYield(unwritten.readableBytes());
    unwritten.clear();
  }
}
