package dev.millrace.log.format;

import dev.millrace.disk.Disk;
import dev.millrace.disk.DiskFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.Path;
import java.util.List;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The file names in a log's folder, and the operations on whole files. The log start offset is
 * stored as the name of an empty file, because a full disk still allows a rename, and advancing the
 * start is how space is freed.
 */
public record LogFolder(Disk disk, Path path) {
  public static final String SEGMENT = "log";
  static final String INDEX = "index";
  public static final String START = "start";
  public static final String RESTART = "restart";

  private static final String FENCE = "fence";
  private static final int DIGITS = 20;
  private static final Pattern NUMBERED = Pattern.compile("(0[0-8][0-9]{18})\\.([a-z]+)");

  public Path segment(long baseOffset) {
    return numbered(baseOffset, SEGMENT);
  }

  public SegmentIndex index(long baseOffset) {
    return new SegmentIndex(disk, numbered(baseOffset, INDEX));
  }

  public CheckpointFiles checkpoints() {
    return new CheckpointFiles(disk, path);
  }

  /** The offsets that name the entries of one kind. */
  public static NavigableSet<Long> offsetsIn(List<Path> entries, String kind) {
    NavigableSet<Long> offsets = new TreeSet<>();
    for (Path entry : entries) {
      Matcher name = NUMBERED.matcher(String.valueOf(entry.getFileName()));
      if (name.matches() && name.group(2).equals(kind)) {
        offsets.add(Long.parseLong(name.group(1)));
      }
    }
    return offsets;
  }

  /** Durably records the log start offset. */
  public void writeStartOffset(long previous, long offset) throws IOException {
    if (previous != offset && disk.exists(numbered(previous, START))) {
      disk.move(numbered(previous, START), numbered(offset, START));
    } else {
      disk.open(numbered(offset, START)).close();
    }
    sync();
  }

  /** Durably lets replay apply the write-ahead log's entries that carry this token. */
  public void createFencingToken(long token) throws IOException {
    disk.open(numbered(token, FENCE)).close();
    sync();
  }

  public boolean hasFencingToken(long token) throws IOException {
    return disk.exists(numbered(token, FENCE));
  }

  /** Voids the entries that carry this token, once the folder is synced. Needs no disk space. */
  public void deleteFencingToken(long token) throws IOException {
    disk.delete(numbered(token, FENCE));
  }

  public static Set<Long> fencingTokensIn(List<Path> entries) {
    return offsetsIn(entries, FENCE);
  }

  /** Whether the disk can read the last byte of any file here. */
  public boolean hasReadableFile() {
    try {
      return disk.list(path).stream().anyMatch(this::isReadable);
    } catch (IOException unreadable) {
      return false;
    }
  }

  private boolean isReadable(Path entry) {
    try (DiskFile file = disk.openExisting(entry)) {
      file.read(Math.max(0, file.size() - 1), ByteBuffer.allocate(1));
      return true;
    } catch (IOException unreadable) {
      return false;
    }
  }

  public void deleteSegment(long baseOffset) throws IOException {
    disk.delete(numbered(baseOffset, INDEX));
    disk.delete(segment(baseOffset));
  }

  /** Durably truncates one segment at a position, and deletes the later segments. */
  public void truncate(long baseOffset, long position, Iterable<Long> later) throws IOException {
    deleteSegments(later);
    if (position == 0) {
      deleteSegments(List.of(baseOffset));
    } else {
      shorten(baseOffset, position);
    }
  }

  /**
   * Like {@link #truncate}, but an emptied file stays, so that its name records the log end offset.
   */
  public void truncateKeepingFile(long baseOffset, long position, Iterable<Long> later)
      throws IOException {
    deleteSegments(later);
    shorten(baseOffset, position);
  }

  private void deleteSegments(Iterable<Long> bases) throws IOException {
    for (long base : bases) {
      tearAt(base, 0);
      deleteSegment(base);
    }
    sync();
  }

  private void shorten(long baseOffset, long position) throws IOException {
    if (disk.exists(segment(baseOffset))) {
      index(baseOffset).truncate(position);
      tearAt(baseOffset, position);
      try (DiskFile file = disk.openExisting(segment(baseOffset))) {
        file.truncate(position);
        file.sync();
      }
    }
  }

  /**
   * Durably reduces what follows the position to one byte, which recovery truncates as a torn tail.
   * This comes before the bytes are removed, because a process can die between a removal and its
   * fsync. The next process cannot tell, and appends. A power cut then undoes the removal, and must
   * find no old batches to bring back among the new ones.
   */
  private void tearAt(long baseOffset, long position) throws IOException {
    if (disk.exists(segment(baseOffset))) {
      try (DiskFile file = disk.openExisting(segment(baseOffset))) {
        if (file.size() > position) {
          file.truncate(position + 1);
          file.sync();
        }
      }
    }
  }

  /** Empties the folder. The intent is recorded first, so that recovery can finish the job. */
  public void restartAt(long offset) throws IOException {
    Path intent = numbered(offset, RESTART);
    disk.open(intent).close();
    sync();
    disk.syncDirectory(Disk.folderOf(path));
    deleteAllBut(intent);
    disk.move(intent, numbered(offset, START));
    sync();
  }

  /**
   * Removes the folder, if it exists. A crash leaves the whole log or an empty one: some of its
   * files alone could pass for a log that starts later.
   */
  public void delete() throws IOException {
    try {
      disk.delete(path);
    } catch (DirectoryNotEmptyException notEmpty) {
      Path intent = numbered(0, RESTART);
      if (tryCreate(intent)) {
        sync();
      } else {
        deleteBatchesNewestFirst();
      }
      deleteAllBut(intent);
      disk.deleteTree(path);
    }
  }

  /** Some file systems refuse even a new name when full. */
  private boolean tryCreate(Path file) {
    try {
      disk.open(file).close();
      return true;
    } catch (IOException noRoom) {
      return false;
    }
  }

  /** Needs no disk space. A crash leaves the log's beginning, and recovery reports the rest. */
  private void deleteBatchesNewestFirst() throws IOException {
    for (Path entry : new TreeSet<>(disk.list(path)).descendingSet()) {
      if (entry.toString().endsWith("." + SEGMENT) || entry.toString().endsWith(".swap")) {
        disk.delete(entry);
        sync();
      }
    }
  }

  private void deleteAllBut(Path kept) throws IOException {
    for (Path entry : disk.list(path)) {
      if (!entry.equals(kept)) {
        disk.deleteTree(entry);
      }
    }
    sync();
  }

  public void sync() throws IOException {
    disk.syncDirectory(path);
  }

  private Path numbered(long offset, String kind) {
    String digits = Long.toString(offset);
    return path.resolve("0".repeat(DIGITS - digits.length()) + digits + "." + kind);
  }
}
