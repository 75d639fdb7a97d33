package dev.millrace.log.wal;

import dev.millrace.disk.Disk;
import dev.millrace.disk.DiskFile;
import dev.millrace.log.util.DiskTask;
import dev.millrace.log.wal.WalFormat.FileHeader;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * One use of a write-ahead log file, from its header to its last group. The file has its full size
 * from the start, so that an fsync has no metadata to write, and cannot meet a full disk.
 */
final class WalFile {
  private static final int ZEROING_BYTES = 256 << 10;

  private final Path path;
  private final DiskFile file;
  private final FileHeader header;

  /** The last write of each log that has entries here, until that log is flushed. */
  private final Map<WalClient, Long> neededBy = new LinkedHashMap<>();

  private int position = WalFormat.BLOCK_BYTES;
  private int groups;

  private WalFile(Path path, DiskFile file, FileHeader header) {
    this.path = path;
    this.file = file;
    this.header = header;
  }

  /** Blocks. The file gets its name once it is whole, so that a bad header always means damage. */
  static WalFile create(Disk disk, Path path, FileHeader header) throws IOException {
    Path draft = path.resolveSibling(path.getFileName() + ".tmp");
    try {
      try (DiskFile file = disk.openDirect(draft)) {
        ByteBuffer zeros = Disk.allocateAligned(Math.min(ZEROING_BYTES, header.fileBytes()));
        for (int at = 0; at < header.fileBytes(); at += zeros.limit()) {
          file.write(at, zeros.clear().limit(Math.min(zeros.capacity(), header.fileBytes() - at)));
        }
        writeHeader(file, header);
      }
      disk.move(draft, path);
      disk.syncDirectory(Disk.folderOf(path));
      return new WalFile(path, disk.openDirect(path), header);
    } catch (IOException failure) {
      disk.delete(draft);
      disk.delete(path);
      throw failure;
    }
  }

  /** Blocks. The new salt voids every group that the file holds. */
  WalFile reuse(long salt) throws IOException {
    var next = new FileHeader(salt, header.fileBytes());
    writeHeader(file, next);
    return new WalFile(path, file, next);
  }

  Path path() {
    return path;
  }

  int usedBytes() {
    return position;
  }

  boolean hasRoomFor(GroupBuffer group) {
    return WalFormat.padded(group.size()) <= header.fileBytes() - position;
  }

  /** Gives the group its place, and returns the work that writes and syncs it. */
  DiskTask add(GroupBuffer group) {
    int at = position;
    int number = groups++;
    position += WalFormat.padded(group.size());
    group.waiters().forEach(waiter -> neededBy.put(waiter.client(), waiter.write()));
    return () -> {
      file.write(at, group.seal(header.salt(), number));
      file.sync();
    };
  }

  /** The caller removes a log once it has flushed that far. */
  Map<WalClient, Long> neededBy() {
    return neededBy;
  }

  /** Blocks. */
  void close() throws IOException {
    file.close();
  }

  private static void writeHeader(DiskFile file, FileHeader header) throws IOException {
    file.write(0, Disk.allocateAligned(WalFormat.BLOCK_BYTES).put(0, header.encode()));
    file.sync();
  }
}
