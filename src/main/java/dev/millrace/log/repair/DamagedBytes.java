package dev.millrace.log.repair;

import dev.millrace.disk.Disk;
import dev.millrace.disk.DiskFile;
import dev.millrace.log.segment.DamagedRange;
import dev.millrace.record.Batch;
import dev.millrace.record.BatchCorrector;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * What is left of a damaged range.
 *
 * @param bytes none if some are missing, or if they are too many to correct
 */
@SuppressWarnings("ArrayRecordComponent") // Carried, never compared.
public record DamagedBytes(long fromOffset, long toOffset, byte[] bytes) {
  /** Blocks. */
  public static DamagedBytes read(Disk disk, DamagedRange range) throws IOException {
    long size = range.to().position() - range.from().position();
    byte[] bytes = {};
    if (size > 0 && size <= BatchCorrector.MAX_BYTES && disk.exists(range.file())) {
      try (DiskFile file = disk.openExisting(range.file())) {
        if (range.to().position() <= file.size()) {
          bytes = new byte[(int) size];
          file.readAroundBadBlocks(range.from().position(), ByteBuffer.wrap(bytes));
        }
      }
    }
    return new DamagedBytes(range.from().offset(), range.to().offset(), bytes);
  }

  /** See {@link BatchCorrector}. */
  public @Nullable Batch corrected(int epoch) {
    return BatchCorrector.correct(bytes, fromOffset, toOffset, epoch);
  }
}
