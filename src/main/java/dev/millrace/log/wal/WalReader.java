package dev.millrace.log.wal;

import dev.millrace.disk.Disk;
import dev.millrace.disk.DiskFile;
import dev.millrace.log.wal.WalFormat.FileHeader;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.regex.Pattern;

/** Reads write-ahead log files, one after another, and tells a torn tail from damage. */
public final class WalReader {
  /** What was wrong at some place in a file. */
  public enum Fault {
    /** The last group is not whole. It was never synced, or else nothing confirmed it. */
    TORN_TAIL,
    /** One group is unreadable, and the next one confirms how far its logs were durable. */
    DAMAGED_GROUP,
    /** The header or several groups are unreadable, so nothing says what they held. */
    UNKNOWN_LOSS
  }

  /** Receives a file's contents, in order. */
  public interface Visitor {
    void entry(Path file, WalEntry entry);

    void fault(Path file, int position, Fault fault, String cause);
  }

  private static final Pattern NAME = Pattern.compile("\\p{XDigit}{16}\\" + WalFormat.SUFFIX);

  private final Disk disk;
  private final Visitor visitor;
  private ByteBuffer bytes = ByteBuffer.allocate(0);

  public WalReader(Disk disk, Visitor visitor) {
    this.disk = disk;
    this.visitor = visitor;
  }

  public static boolean isWalFile(Path file) {
    return NAME.matcher(String.valueOf(file.getFileName())).matches();
  }

  public void read(Path path) throws IOException {
    load(path);
    FileHeader header = FileHeader.decode(bytes, path);
    if (header == null) {
      visitor.fault(path, 0, Fault.UNKNOWN_LOSS, "the header does not match its checksum");
      return;
    }
    readGroups(path, header.salt());
    if (bytes.limit() < header.fileBytes()) {
      visitor.fault(path, bytes.limit(), Fault.UNKNOWN_LOSS, "the file is too short");
    }
  }

  /** Reads to the end of the file, because only a later group shows that a bad one was synced. */
  private void readGroups(Path path, long salt) {
    int expectedNumber = 0;
    int soundEnd = WalFormat.BLOCK_BYTES;
    for (int at = soundEnd; at < bytes.limit(); ) {
      WalFormat.Group group = WalFormat.readGroup(bytes, at, salt);
      if (group == null || group.number() < expectedNumber) {
        at += WalFormat.BLOCK_BYTES;
        continue;
      }
      int missing = group.number() - expectedNumber;
      if (missing == 1) {
        visitor.fault(path, soundEnd, Fault.DAMAGED_GROUP, "a group does not match its checksum");
      } else if (missing > 1) {
        visitor.fault(path, soundEnd, Fault.UNKNOWN_LOSS, missing + " groups cannot be read");
      }
      group.entries().forEach(entry -> visitor.entry(path, entry));
      expectedNumber = group.number() + 1;
      at += WalFormat.padded(group.length());
      soundEnd = at;
    }
    checkTail(path, soundEnd, salt);
  }

  /** A group is written only once the one before it is synced, so only the last can be torn. */
  private void checkTail(Path path, int from, long salt) {
    for (int at = from + WalFormat.BLOCK_BYTES; at < bytes.limit(); at += WalFormat.BLOCK_BYTES) {
      if (WalFormat.beginsGroup(bytes, at, salt)) {
        visitor.fault(path, from, Fault.UNKNOWN_LOSS, "the last groups cannot be read");
        return;
      }
    }
    if (WalFormat.beginsGroup(bytes, from, salt)) {
      visitor.fault(path, from, Fault.TORN_TAIL, "the last group is not whole");
    }
  }

  private void load(Path path) throws IOException {
    try (DiskFile file = disk.openExisting(path)) {
      int size = (int) Math.min(file.size(), WalLimits.MAX_FILE_BYTES);
      if (bytes.capacity() < size) {
        bytes = ByteBuffer.allocate(size);
      }
      file.read(0, bytes.clear().limit(size));
      bytes.flip();
    }
  }
}
