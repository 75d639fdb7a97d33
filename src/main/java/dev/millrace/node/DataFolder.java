package dev.millrace.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.disk.Disk;
import dev.millrace.disk.DiskFile;
import dev.millrace.model.StartupException;
import java.io.IOException;
import java.io.StringReader;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.Properties;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A node's folder: locked while in use, and marked with its format and the node that it belongs to.
 */
final class DataFolder implements AutoCloseable {
  /** Format 2 has a write-ahead log, without which a reader would lose acknowledged records. */
  static final int FORMAT = 2;

  private static final String IDENTITY = "node.properties";
  private static final String CLEAN_RUN = "clean-run";

  /**
   * Closing any handle on a file drops the process's lock on it, so a second one is never opened.
   */
  private static final Set<Path> LOCKED_HERE = ConcurrentHashMap.newKeySet();

  private final Path path;
  private final DiskFile lock;

  private DataFolder(Path path, DiskFile lock) {
    this.path = path;
    this.lock = lock;
  }

  static DataFolder open(Disk disk, Path given, int node) {
    Path path = given.toAbsolutePath().normalize();
    if (!LOCKED_HERE.add(path)) {
      throw inUse(path);
    }
    DataFolder folder = null;
    try {
      disk.createDirectoriesDurably(path);
      folder = new DataFolder(path, disk.open(path.resolve("lock")));
      folder.lock();
      if (check(disk, path, node)) {
        folder.raiseFormat(disk, node);
      } else {
        syncNameOf(disk, path);
        folder.renewId(disk, node);
      }
      // The last run may have been killed between renaming a file here and syncing the folder.
      disk.syncDirectory(path);
      return folder;
    } catch (IOException | RuntimeException e) {
      if (folder != null) {
        folder.close();
      }
      LOCKED_HERE.remove(path);
      throw e instanceof StartupException failure ? failure : unusable(path, e);
    }
  }

  /** For a tool that works on a stopped node, whatever its number. */
  static DataFolder openExisting(Disk disk, Path path) throws IOException {
    Path file = path.resolve(IDENTITY);
    if (!disk.exists(file)) {
      throw new StartupException(path + " is not a data folder: it has no " + IDENTITY);
    }
    return open(disk, path, number(read(disk, file), "node", file));
  }

  /**
   * Refuses a folder of another node or a later release. Returns whether the folder has an identity
   * file.
   */
  static boolean check(Disk disk, Path path, int node) throws IOException {
    Path file = path.resolve(IDENTITY);
    if (!disk.exists(file)) {
      return false;
    }
    Properties identity = read(disk, file);
    int format = number(identity, "format", file);
    if (format > FORMAT) {
      throw new StartupException(
          "%s has data format %d, from a later release; this one reads format %d"
              .formatted(path, format, FORMAT));
    }
    int owner = number(identity, "node", file);
    if (owner != node) {
      throw new StartupException(
          "%s belongs to node %d, and node is set to %d; change node or data-dir"
              .formatted(path, owner, node));
    }
    return true;
  }

  static StartupException unusable(Path path, Exception cause) {
    String reason = cause.getMessage();
    if (cause instanceof AccessDeniedException) {
      reason = "permission is denied for " + reason;
    } else if (cause instanceof FileAlreadyExistsException) {
      reason += " is not a folder";
    } else if (cause instanceof FileSystemException failure && failure.getReason() == null) {
      reason = cause.toString();
    }
    return new StartupException("Cannot use data-dir " + path + ": " + reason, cause);
  }

  int node(Disk disk) throws IOException {
    Path file = path.resolve(IDENTITY);
    return number(read(disk, file), "node", file);
  }

  Path path() {
    return path;
  }

  /** Random for each folder, so that other nodes can tell a new disk from a restart. */
  UUID id(Disk disk) throws IOException {
    Path file = path.resolve(IDENTITY);
    try {
      return UUID.fromString(read(disk, file).getProperty("folder-id", "").strip());
    } catch (IllegalArgumentException e) {
      throw new StartupException(file + " is damaged: folder-id must be a UUID", e);
    }
  }

  void renewId(Disk disk, int node) throws IOException {
    disk.replace(path.resolve(IDENTITY), identity(node, UUID.randomUUID()));
  }

  /** In place, so that it works on a full disk. The file is within one sector, and cannot tear. */
  private void raiseFormat(Disk disk, int node) throws IOException {
    Path file = path.resolve(IDENTITY);
    if (number(read(disk, file), "format", file) == FORMAT) {
      return;
    }
    byte[] raised = identity(node, id(disk));
    try (DiskFile open = disk.openExisting(file)) {
      open.write(0, ByteBuffer.wrap(raised));
      open.truncate(raised.length);
      open.sync();
    }
  }

  private static byte[] identity(int node, UUID id) {
    return ("format=" + FORMAT + "\nnode=" + node + "\nfolder-id=" + id + "\n").getBytes(UTF_8);
  }

  /**
   * The last incarnation that shut down with every log flushed. It counts only if no incarnation
   * came after it.
   */
  @Nullable UUID cleanIncarnation(Disk disk) throws IOException {
    Path file = path.resolve(CLEAN_RUN);
    try {
      return disk.exists(file)
          ? UUID.fromString(new String(disk.readAll(file), UTF_8).strip())
          : null;
    } catch (IllegalArgumentException damaged) {
      return null;
    }
  }

  void markClean(Disk disk, UUID incarnation) throws IOException {
    disk.replace(path.resolve(CLEAN_RUN), (incarnation + "\n").getBytes(UTF_8));
  }

  Path journal() {
    return path.resolve("metadata.journal");
  }

  Path topics() {
    return path.resolve("topics");
  }

  @Override
  public void close() {
    try {
      lock.close();
    } catch (IOException e) {
      throw unusable(path, e);
    } finally {
      LOCKED_HERE.remove(path);
    }
  }

  private void lock() throws IOException {
    FileChannel channel = lock.channel();
    try {
      if (channel != null && channel.tryLock() == null) {
        throw inUse(path);
      }
    } catch (OverlappingFileLockException e) {
      throw inUse(path);
    }
  }

  /** Whoever made the folder, such as {@code mkdir} a moment ago, may not have. */
  private static void syncNameOf(Disk disk, Path path) throws IOException {
    try {
      disk.syncDirectory(Disk.folderOf(path));
    } catch (AccessDeniedException unreadable) {
      // A broker needs no right to read the folder above its own.
    }
  }

  private static Properties read(Disk disk, Path file) throws IOException {
    var identity = new Properties();
    identity.load(new StringReader(new String(disk.readAll(file), UTF_8)));
    return identity;
  }

  private static int number(Properties identity, String key, Path file) {
    try {
      return Integer.parseInt(identity.getProperty(key, "").strip());
    } catch (NumberFormatException e) {
      throw new StartupException(file + " is damaged: " + key + " must be a number", e);
    }
  }

  private static StartupException inUse(Path path) {
    return new StartupException(path + " is locked by another broker; stop it, or change data-dir");
  }
}
