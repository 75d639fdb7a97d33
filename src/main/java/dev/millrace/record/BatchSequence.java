package dev.millrace.record;

import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Checks a run of stored batches in memory. */
public final class BatchSequence {
  private BatchSequence() {}

  /**
   * The batches in the readable bytes, or null unless they are whole, match their checksums, and
   * ascend from {@code fromOffset} or later to exactly {@code nextOffset}. No checksum covers a
   * base offset, so only its neighbours show that one has changed.
   */
  public static @Nullable List<Batch> split(ByteBuf bytes, long fromOffset, long nextOffset) {
    List<Batch> batches = new ArrayList<>();
    long offset = fromOffset;
    for (int at = bytes.readerIndex(); at < bytes.writerIndex(); ) {
      var batch = new Batch(bytes, at);
      int left = bytes.writerIndex() - at;
      if (left < Batch.HEADER_BYTES
          || batch.size() < Batch.HEADER_BYTES
          || batch.size() > left
          || batch.magic() != Batch.MAGIC
          || batch.baseOffset() < offset
          || batch.nextOffset() <= batch.baseOffset()
          || !batch.checksumMatches()) {
        return null;
      }
      batches.add(batch);
      offset = batch.nextOffset();
      at += batch.size();
    }
    return offset == nextOffset ? batches : null;
  }
}
