package dev.millrace.log.segment;

import dev.millrace.disk.DiskFile;
import dev.millrace.log.format.LogFolder;
import dev.millrace.log.util.CpuThrottler;
import dev.millrace.record.Batch;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.BooleanSupplier;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** Reads the first {@code limit} bytes of a segment through a buffer of fixed size. */
public final class FileWindow {
  private static final int WORKER_BYTES = 128 << 10;
  private static final ThreadLocal<ByteBuf> WORKER_SCRATCH =
      ThreadLocal.withInitial(
          () -> Unpooled.wrappedBuffer(ByteBuffer.allocateDirect(WORKER_BYTES)));

  private final DiskFile file;
  private final long limit;
  private final ByteBuf scratch;
  private long from;
  private int length;
  private BooleanSupplier isBadBlock = () -> false;

  public FileWindow(DiskFile file, long limit, ByteBuf scratch) {
    this.file = file;
    this.limit = limit;
    this.scratch = scratch;
  }

  /** Uses the thread's own buffer, so a thread works with one such window at a time. */
  static FileWindow onWorker(DiskFile file, long limit) throws IOException {
    return new FileWindow(file, Math.min(limit, file.size()), WORKER_SCRATCH.get());
  }

  /**
   * From now on, a block that the disk cannot read is no error, and fails every check instead. That
   * takes a disk that reads anything else: one that does not may be back in a moment.
   */
  void takeBadBlocksForDamage(LogFolder folder) {
    isBadBlock = folder::hasReadableFile;
  }

  long limit() {
    return limit;
  }

  /**
   * The header at this position, if it is plausible and its batch fits. Valid until the next call.
   */
  @Nullable Batch headerAt(long position) throws IOException {
    if (limit - position < Batch.HEADER_BYTES) {
      return null;
    }
    Batch header = new Batch(scratch, fill(position, Batch.HEADER_BYTES));
    boolean plausible =
        header.magic() == Batch.MAGIC
            && header.size() >= Batch.HEADER_BYTES
            && header.size() <= limit - position
            && header.baseOffset() >= 0
            && header.nextOffset() > header.baseOffset();
    return plausible ? header : null;
  }

  /** The count in a header that may be damaged, if its span of offsets confirms that, or else 0. */
  int recordCountAt(long position) throws IOException {
    if (limit - position < Batch.HEADER_BYTES) {
      return 0;
    }
    var header = new Batch(scratch, fill(position, Batch.HEADER_BYTES));
    int count = header.recordCount();
    return count > 0 && count - 1 == header.lastOffsetDelta() ? count : 0;
  }

  public int checksum(long start, long end) throws IOException {
    CRC32C checksum = new CRC32C();
    for (long position = start; position < end; ) {
      int at = fill(position, 1);
      int count = (int) Math.min(length - at, end - position);
      checksum.update(scratch.internalNioBuffer(at, count));
      position += count;
      CpuThrottler.maybeYield(count);
    }
    return (int) checksum.getValue();
  }

  /**
   * A whole batch, on the heap. The caller must have verified its checksum, which proves the size.
   */
  Batch load(long position, int size) throws IOException {
    return load(position, size, new byte[size]);
  }

  Batch load(long position, int size, byte[] into) throws IOException {
    file.read(position, ByteBuffer.wrap(into, 0, size));
    CpuThrottler.maybeYield(size);
    return Batch.of(Unpooled.wrappedBuffer(into).writerIndex(size));
  }

  private int fill(long position, int count) throws IOException {
    if (position < from || position + count > from + length) {
      int wanted = (int) Math.min(scratch.capacity(), limit - position);
      length = 0;
      try {
        file.read(position, scratch.internalNioBuffer(0, wanted));
      } catch (IOException failure) {
        if (failure instanceof EOFException || !isBadBlock.getAsBoolean()) {
          throw failure;
        }
        file.readAroundBadBlocks(position, scratch.internalNioBuffer(0, wanted));
      }
      from = position;
      length = wanted;
    }
    return (int) (position - from);
  }
}
