package dev.millrace.disk;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.Path;
import java.util.List;

/**
 * A file system. Every call may block, and may come from any thread. A file's bytes are durable
 * after {@link DiskFile#sync}; its name is durable after {@link #syncDirectory} of its folder.
 */
public interface Disk {
  /** The unit of {@link #openDirect direct} writes: of their positions, sizes and addresses. */
  int DIRECT_ALIGNMENT = 4096;

  /** Opens for reading and writing, and creates the file if it is missing. */
  DiskFile open(Path file) throws IOException;

  /** Opens for reading and writing, or throws {@link java.nio.file.NoSuchFileException}. */
  DiskFile openExisting(Path file) throws IOException;

  /**
   * Like {@link #open}, but writes bypass the page cache where the file system allows it. They must
   * be whole units, from {@link #allocateAligned}.
   */
  default DiskFile openDirect(Path file) throws IOException {
    return open(file);
  }

  boolean exists(Path path) throws IOException;

  /** The folder's entries, in order of name. */
  List<Path> list(Path folder) throws IOException;

  void createDirectories(Path folder) throws IOException;

  void syncDirectory(Path folder) throws IOException;

  /** Renames atomically, and replaces what is at {@code to}. */
  void move(Path from, Path to) throws IOException;

  /** Removes a file or an empty folder, if it exists. An open file stays readable. */
  void delete(Path path) throws IOException;

  long usableBytes(Path path) throws IOException;

  long totalBytes(Path path) throws IOException;

  default byte[] readAll(Path path) throws IOException {
    try (DiskFile file = openExisting(path)) {
      byte[] bytes = new byte[Math.toIntExact(file.size())];
      file.read(0, ByteBuffer.wrap(bytes));
      return bytes;
    }
  }

  /** Durably gives the file these contents. A crash leaves either the old ones or the new. */
  default void replace(Path path, byte[] contents) throws IOException {
    Path temporary = path.resolveSibling(path.getFileName() + ".tmp");
    try (DiskFile file = open(temporary)) {
      file.truncate(0);
      file.write(0, ByteBuffer.wrap(contents));
      file.sync();
    } catch (IOException failure) {
      // On a full disk, half a file would hold on to the last of the room.
      try {
        delete(temporary);
      } catch (IOException alsoFailed) {
        failure.addSuppressed(alsoFailed);
      }
      throw failure;
    }
    move(temporary, path);
    syncDirectory(folderOf(path));
  }

  /** Creates the folder and those above it, and syncs the names of the ones that were missing. */
  default void createDirectoriesDurably(Path folder) throws IOException {
    if (!exists(folder)) {
      createDirectoriesDurably(folderOf(folder));
      createDirectories(folder);
      try {
        syncDirectory(folderOf(folder));
      } catch (IOException failure) {
        delete(folder); // Or the next attempt would find it, and take it for durable.
        throw failure;
      }
    }
  }

  /** Removes a file, or a folder with all that is in it. Links are not followed. */
  default void deleteTree(Path path) throws IOException {
    try {
      delete(path);
    } catch (DirectoryNotEmptyException notEmpty) {
      for (Path entry : list(path)) {
        deleteTree(entry);
      }
      delete(path);
    }
  }

  /** Zeros, for a direct write. The size must be whole units. */
  static ByteBuffer allocateAligned(int bytes) {
    return ByteBuffer.allocateDirect(bytes + DIRECT_ALIGNMENT - 1).alignedSlice(DIRECT_ALIGNMENT);
  }

  /** The folder that holds {@code path}, which may be relative. */
  static Path folderOf(Path path) {
    Path parent = path.toAbsolutePath().getParent();
    return parent == null ? path : parent;
  }
}
