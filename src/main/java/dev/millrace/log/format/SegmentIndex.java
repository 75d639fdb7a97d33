package dev.millrace.log.format;

import dev.millrace.disk.ChecksummedFrame;
import dev.millrace.disk.Disk;
import dev.millrace.disk.DiskFile;
import dev.millrace.record.Batch;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A segment's sparse index by offset and by time. Entries describe flushed bytes only and are never
 * fsynced. Each has a checksum and a fingerprint, so a missing or bad entry only makes a scan start
 * earlier.
 *
 * <pre>
 * 0 version   4 position   8 offset   16 max timestamp before   24 fingerprint   28 CRC-32C
 * </pre>
 */
public record SegmentIndex(Disk disk, Path path) {
  public static final int INTERVAL_BYTES = 32 << 10;

  private static final int VERSION = 1;
  private static final int ENTRY_BYTES = 32;
  private static final int CHECKED_BYTES = 28;

  /** The last valid entry that passes. All entries that pass must come before those that do not. */
  public IndexEntry floor(SegmentInfo segment, DiskFile data, Predicate<IndexEntry> passes)
      throws IOException {
    IndexEntry best = IndexEntry.startOf(segment);
    if (segment.size() <= INTERVAL_BYTES) {
      return best;
    }
    try (DiskFile file = disk.openExisting(path)) {
      long low = 0;
      long high = file.size() / ENTRY_BYTES;
      while (low < high) {
        long middle = (low + high) >>> 1;
        IndexEntry entry = read(file, middle);
        if (entry != null && entry.position() < segment.size() && passes.test(entry)) {
          best = entry;
          low = middle + 1;
        } else {
          high = middle;
        }
      }
    } catch (IOException unreadable) {
      return IndexEntry.startOf(segment); // Scanning from the start needs no index.
    }
    return best.position() == 0 || describes(best, data) ? best : IndexEntry.startOf(segment);
  }

  /** Appends the entries that the file does not have yet. */
  public void append(List<IndexEntry> entries) throws IOException {
    try (DiskFile file = disk.open(path)) {
      long count = file.size() / ENTRY_BYTES;
      long covered = 0;
      for (; count > 0; count--) {
        IndexEntry last = read(file, count - 1);
        if (last != null) {
          covered = last.position();
          break;
        }
      }
      file.write(count * ENTRY_BYTES, encode(entries, covered));
    }
  }

  public void replace(List<IndexEntry> entries) throws IOException {
    try (DiskFile file = disk.open(path)) {
      file.truncate(0);
      file.write(0, encode(entries, 0));
    }
  }

  /** Durably drops the entries at or past a position, before other batches can be written there. */
  void truncate(long position) throws IOException {
    if (!disk.exists(path)) {
      return;
    }
    try (DiskFile file = disk.openExisting(path)) {
      long count = file.size() / ENTRY_BYTES;
      for (; count > 0; count--) {
        IndexEntry last = read(file, count - 1);
        if (last != null && last.position() < position) {
          break;
        }
      }
      file.truncate(count * ENTRY_BYTES);
      file.sync();
    }
  }

  private static boolean describes(IndexEntry entry, DiskFile data) throws IOException {
    if (data.size() - entry.position() < Batch.HEADER_BYTES) {
      return false;
    }
    byte[] header = new byte[Batch.HEADER_BYTES];
    data.readAroundBadBlocks(entry.position(), ByteBuffer.wrap(header));
    return IndexEntry.fingerprintOf(Batch.of(Unpooled.wrappedBuffer(header)))
        == entry.fingerprint();
  }

  private static ByteBuffer encode(List<IndexEntry> entries, long pastPosition) {
    ByteBuffer out = ByteBuffer.allocate(entries.size() * ENTRY_BYTES);
    for (IndexEntry entry : entries) {
      if (entry.position() > pastPosition) {
        int start = out.position();
        out.putInt(VERSION).putInt((int) entry.position()).putLong(entry.offset());
        out.putLong(entry.maxTimestampBefore()).putInt(entry.fingerprint());
        out.putInt(ChecksummedFrame.checksum(out.slice(start, CHECKED_BYTES)));
      }
    }
    return out.flip();
  }

  private static @Nullable IndexEntry read(DiskFile file, long index) throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate(ENTRY_BYTES);
    file.read(index * ENTRY_BYTES, bytes);
    boolean valid =
        bytes.getInt(0) == VERSION
            && bytes.getInt(4) >= 0
            && bytes.getInt(CHECKED_BYTES)
                == ChecksummedFrame.checksum(bytes.slice(0, CHECKED_BYTES));
    return valid
        ? new IndexEntry(bytes.getLong(8), bytes.getInt(4), bytes.getLong(16), bytes.getInt(24))
        : null;
  }
}
