package dev.millrace.log.compaction;

import dev.millrace.disk.Disk;
import dev.millrace.disk.DiskFile;
import dev.millrace.log.format.BatchBoundary;
import dev.millrace.log.format.LogFolder;
import dev.millrace.log.format.SegmentInfo;
import dev.millrace.log.format.SwapFiles;
import dev.millrace.log.segment.DamagedRange;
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
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Writes the draft of a segment in steps, on workers. */
public final class DraftWriter {
  private static final int WRITE_BYTES = 256 << 10;

  /** Disk space that is left to producers: this much, or this share of a small disk. */
  private static final long SPARE_BYTES = 8L << 20;

  private static final int SPARE_SHARE = 32;

  /** What one step adds. */
  public interface Step<T> {
    T run() throws IOException;
  }

  private final LogFolder folder;
  private final SegmentExtent extent;
  private final ByteBuf unwritten =
      new UnpooledHeapByteBuf(UnpooledByteBufAllocator.DEFAULT, 256, Integer.MAX_VALUE);

  /** Open during a step. */
  private @Nullable DiskFile draft;

  public DraftWriter(LogFolder folder, long baseOffset) {
    this.folder = folder;
    extent = SegmentExtent.empty(baseOffset);
  }

  public BatchBoundary end() {
    return extent.end();
  }

  /** Only a step may add to the draft. Each is fsynced, so that no single fsync takes long. */
  public <T> T step(Step<T> step) throws IOException {
    Path path = SwapFiles.draft(folder);
    try (DiskFile file =
        extent.size() == 0 ? folder.disk().open(path) : folder.disk().openExisting(path)) {
      draft = file;
      file.truncate(extent.size());
      T result = step.run();
      write();
      file.sync();
      return result;
    }
  }

  public void add(Batch batch) throws IOException {
    extent.add(batch, 0);
    buffer(batch.slice());
  }

  /** Adds bytes that are no batch, and stand for the offsets up to this one. */
  public void addDamaged(ByteBuf bytes, long toOffset) throws IOException {
    var to = new BatchBoundary(toOffset, extent.size() + bytes.readableBytes());
    extent.skip(new DamagedRange(SwapFiles.draft(folder), end(), to), 0);
    buffer(bytes);
  }

  /** Throws unless the draft can stand for the offsets up to this one. */
  public void requireEnd(long endOffset) throws IOException {
    if (extent.endOffset() != endOffset || extent.size() > Integer.MAX_VALUE) {
      throw new IOException(
          SwapFiles.draft(folder) + " cannot stand for the offsets up to " + endOffset);
    }
  }

  /** The segment in the draft, after the last step. */
  public Segment result(List<SegmentInfo> sources) {
    extent.inheritAppendTimes(sources);
    return new Segment(extent, false);
  }

  private void buffer(ByteBuf bytes) throws IOException {
    unwritten.writeBytes(bytes);
    if (unwritten.readableBytes() >= WRITE_BYTES) {
      write();
    }
  }

  private void write() throws IOException {
    Disk disk = folder.disk();
    long spare = Math.min(SPARE_BYTES, disk.totalBytes(folder.path()) / SPARE_SHARE);
    if (disk.usableBytes(folder.path()) < unwritten.readableBytes() + spare) {
      throw new IOException("The disk has no room for a new copy of a segment");
    }
    Objects.requireNonNull(draft)
        .write(extent.size() - unwritten.readableBytes(), unwritten.nioBuffer());
    CpuThrottler.maybeYield(unwritten.readableBytes());
    unwritten.clear();
  }
}
