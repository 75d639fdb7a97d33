package dev.millrace.log;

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
 * synced. Each proves itself, so a missing or bad one only makes a scan start earlier.
 *
 * <pre>
 * 0 version   4 position   8 offset   16 newest timestamp before   24 fingerprint   28 CRC-32C
 * </pre>
 */
record SegmentIndex(Disk disk, Path path) {
  static final int INTERVAL_BYTES = 32 << 10;

  private static final int VERSION = 1;
  private static final int ENTRY_BYTES = 32;
  private static final int CHECKED_BYTES = 28;

  /** The last usable entry that passes, given that those which pass come first. */
  Mark floor(SegmentInfo segment, DiskFile data, Predicate<Mark> passes) throws IOException {
    Mark best = Mark.startOf(segment);
    if (segment.size() <= INTERVAL_BYTES) {
      return best;
    }
    try (DiskFile file = disk.openExisting(path)) {
      long low = 0;
      long high = file.size() / ENTRY_BYTES;
      while (low < high) {
        long middle = (low + high) >>> 1;
        Mark mark = read(file, middle);
        if (mark != null && mark.position() < segment.size() && passes.test(mark)) {
          best = mark;
          low = middle + 1;
        } else {
          high = middle;
        }
      }
    } catch (IOException unreadable) {
      return Mark.startOf(segment); // The segment has all the answers.
    }
    return best.position() == 0 || describes(best, data) ? best : Mark.startOf(segment);
  }

  /** Adds those of the entries that are not there yet. */
  void append(List<Mark> marks) throws IOException {
    try (DiskFile file = disk.open(path)) {
      long count = file.size() / ENTRY_BYTES;
      long covered = 0;
      for (; count > 0; count--) {
        Mark last = read(file, count - 1);
        if (last != null) {
          covered = last.position();
          break;
        }
      }
      file.write(count * ENTRY_BYTES, encode(marks, covered));
    }
  }

  void replace(List<Mark> marks) throws IOException {
    try (DiskFile file = disk.open(path)) {
      file.truncate(0);
      file.write(0, encode(marks, 0));
    }
  }

  /** Durably drops the entries at or past a position, before other bytes can take that place. */
  void cut(long position) throws IOException {
    if (!disk.exists(path)) {
      return;
    }
    try (DiskFile file = disk.openExisting(path)) {
      long count = file.size() / ENTRY_BYTES;
      for (; count > 0; count--) {
        Mark last = read(file, count - 1);
        if (last != null && last.position() < position) {
          break;
        }
      }
      file.truncate(count * ENTRY_BYTES);
      file.sync();
    }
  }

  private static boolean describes(Mark mark, DiskFile data) throws IOException {
    if (data.size() - mark.position() < Batch.HEADER_BYTES) {
      return false;
    }
    byte[] header = new byte[Batch.HEADER_BYTES];
    data.read(mark.position(), ByteBuffer.wrap(header));
    return Mark.fingerprintOf(Batch.of(Unpooled.wrappedBuffer(header))) == mark.fingerprint();
  }

  private static ByteBuffer encode(List<Mark> marks, long pastPosition) {
    ByteBuffer out = ByteBuffer.allocate(marks.size() * ENTRY_BYTES);
    for (Mark mark : marks) {
      if (mark.position() > pastPosition) {
        int start = out.position();
        out.putInt(VERSION).putInt((int) mark.position()).putLong(mark.offset());
        out.putLong(mark.newestBefore()).putInt(mark.fingerprint());
        out.putInt(Frame.checksum(out.slice(start, CHECKED_BYTES)));
      }
    }
    return out.flip();
  }

  private static @Nullable Mark read(DiskFile file, long index) throws IOException {
    ByteBuffer entry = ByteBuffer.allocate(ENTRY_BYTES);
    file.read(index * ENTRY_BYTES, entry);
    boolean sound =
        entry.getInt(0) == VERSION
            && entry.getInt(4) >= 0
            && entry.getInt(CHECKED_BYTES) == Frame.checksum(entry.slice(0, CHECKED_BYTES));
    return sound
        ? new Mark(entry.getLong(8), entry.getInt(4), entry.getLong(16), entry.getInt(24))
        : null;
  }
}
