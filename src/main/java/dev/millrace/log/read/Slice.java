package dev.millrace.log.read;

import dev.millrace.log.format.BatchBoundary;
import dev.millrace.log.segment.SharedFile;
import dev.millrace.model.Payload;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Whole batches that are still in their segment file. The slice keeps that file open and readable,
 * deleted or not, until it is released. Any thread may use it.
 */
public final class Slice implements Payload {
  private final @Nullable SharedFile file;
  private final BatchBoundary start;
  private final BatchBoundary end;
  private final SliceCheck check;

  /** The log's unreleased slices. */
  private final Set<Slice> liveSlices;

  private volatile boolean truncated;
  private @Nullable Runnable onTruncated;

  private Slice(
      @Nullable SharedFile file,
      BatchBoundary start,
      BatchBoundary end,
      SliceCheck check,
      Set<Slice> liveSlices) {
    this.check = check;
    this.file = file;
    this.start = start;
    this.end = end;
    this.liveSlices = liveSlices;
  }

  static Slice empty(long offset) {
    BatchBoundary nowhere = new BatchBoundary(offset, 0);
    return new Slice(null, nowhere, nowhere, SliceCheck.NONE, Set.of());
  }

  static Slice retaining(
      SharedFile file,
      BatchBoundary start,
      BatchBoundary end,
      SliceCheck check,
      Set<Slice> liveSlices) {
    Slice slice = new Slice(file.retain(), start, end, check, liveSlices);
    liveSlices.add(slice);
    return slice;
  }

  @Override
  public int size() {
    return (int) (end.position() - start.position());
  }

  /** Where the next read starts. For an empty slice, that is where this one did. */
  public long nextOffset() {
    return end.offset();
  }

  /** Where the bytes start in {@link #channel}. */
  public long position() {
    return start.position();
  }

  /** The file, which must not be closed. Null for an empty slice, and on a fake disk. */
  public @Nullable FileChannel channel() {
    return file == null ? null : file.file().channel();
  }

  @Override
  public void copyTo(ByteBuf target) throws IOException {
    int at = target.writerIndex();
    copyUncheckedTo(target);
    check.require(target.slice(at, size()), start.offset(), end.offset());
  }

  @Override
  public void copyUncheckedTo(ByteBuf target) throws IOException {
    copyTo(target, 0, size());
  }

  /** Copies {@code count} bytes unchecked, starting {@code skipped} bytes into the slice. */
  public void copyTo(ByteBuf target, int skipped, int count) throws IOException {
    if (file == null) {
      return;
    }
    failIfTruncated();
    int at = target.ensureWritable(count).writerIndex();
    if (target.nioBufferCount() == 1) {
      file.file().read(position() + skipped, target.nioBuffer(at, count));
    } else {
      byte[] bytes = new byte[count];
      file.file().read(position() + skipped, ByteBuffer.wrap(bytes));
      target.setBytes(at, bytes);
    }
    failIfTruncated();
    target.writerIndex(at + count);
  }

  @Override
  public void release() {
    if (file != null && liveSlices.remove(this)) {
      file.release();
    }
  }

  /**
   * Runs the action if truncation drops any of these batches: on the log's event loop before the
   * file is truncated, or at once if that has happened. Replaces an earlier action.
   */
  public void onTruncated(Runnable action) {
    synchronized (this) {
      if (!truncated) {
        onTruncated = action;
        return;
      }
    }
    action.run();
  }

  void truncate() {
    Runnable action;
    synchronized (this) {
      truncated = true;
      action = onTruncated;
      onTruncated = null;
    }
    if (action != null) {
      action.run();
    }
  }

  private void failIfTruncated() throws IOException {
    if (truncated) {
      throw new IOException("The log was truncated below offset " + end.offset());
    }
  }
}
