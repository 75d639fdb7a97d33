package dev.millrace.disk;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import com.sun.nio.file.ExtendedOpenOption;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.stream.Stream;

/** The operating system's files. */
public final class RealDisk implements Disk {
  private static final boolean WINDOWS = System.getProperty("os.name", "").startsWith("Windows");

  @Override
  public DiskFile open(Path file) throws IOException {
    return new RealFile(file, FileChannel.open(file, READ, WRITE, CREATE));
  }

  @Override
  public DiskFile openExisting(Path file) throws IOException {
    return new RealFile(file, FileChannel.open(file, READ, WRITE));
  }

  @Override
  public DiskFile openDirect(Path file) throws IOException {
    try {
      if (DIRECT_ALIGNMENT % Files.getFileStore(Disk.folderOf(file)).getBlockSize() == 0) {
        return new RealFile(
            file, FileChannel.open(file, READ, WRITE, CREATE, ExtendedOpenOption.DIRECT));
      }
    } catch (IOException | UnsupportedOperationException refused) {
      // Some file systems have no direct I/O. Any other cause will come up again.
    }
    return open(file);
  }

  @Override
  public boolean exists(Path path) throws IOException {
    // Files.exists would take a file that cannot be reached for one that was deleted.
    try {
      path.getFileSystem().provider().checkAccess(path);
      return true;
    } catch (NoSuchFileException missing) {
      return false;
    }
  }

  @Override
  public List<Path> list(Path folder) throws IOException {
    try (Stream<Path> entries = Files.list(folder)) {
      return entries.sorted().toList();
    } catch (UncheckedIOException failure) {
      throw new IOException("Cannot list " + folder, failure);
    }
  }

  @Override
  public void createDirectories(Path folder) throws IOException {
    Files.createDirectories(folder);
  }

  @Override
  public void syncDirectory(Path folder) throws IOException {
    if (WINDOWS) {
      return; // A folder cannot be opened there.
    }
    try (RealFile entries = new RealFile(folder, FileChannel.open(folder, READ))) {
      entries.syncWithMetadata();
    }
  }

  @Override
  public void move(Path from, Path to) throws IOException {
    Files.move(from, to, StandardCopyOption.ATOMIC_MOVE);
  }

  @Override
  public void delete(Path path) throws IOException {
    Files.deleteIfExists(path);
  }

  @Override
  public long usableBytes(Path path) throws IOException {
    // Finding the file store reads the table of mounts. It is needed only to tell a full disk from
    // a failure.
    long bytes = path.toFile().getUsableSpace();
    return bytes > 0 ? bytes : Files.getFileStore(path).getUsableSpace();
  }

  @Override
  public long totalBytes(Path path) throws IOException {
    long bytes = path.toFile().getTotalSpace();
    return bytes > 0 ? bytes : Files.getFileStore(path).getTotalSpace();
  }
}
