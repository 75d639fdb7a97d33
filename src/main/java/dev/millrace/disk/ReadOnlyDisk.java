package dev.millrace.disk;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.ReadOnlyFileSystemException;
import java.util.List;

/** The operating system's files, for tools that must change nothing and need no right to. */
public final class ReadOnlyDisk implements Disk {
  private final Disk real = new RealDisk();

  @Override
  public DiskFile openExisting(Path file) throws IOException {
    return new RealFile(file, FileChannel.open(file));
  }

  @Override
  public boolean exists(Path path) throws IOException {
    return real.exists(path);
  }

  @Override
  public List<Path> list(Path folder) throws IOException {
    return real.list(folder);
  }

  @Override
  public long usableBytes(Path path) throws IOException {
    return real.usableBytes(path);
  }

  @Override
  public long totalBytes(Path path) throws IOException {
    return real.totalBytes(path);
  }

  @Override
  public DiskFile open(Path file) {
    throw new ReadOnlyFileSystemException();
  }

  @Override
  public void createDirectories(Path folder) {
    throw new ReadOnlyFileSystemException();
  }

  @Override
  public void syncDirectory(Path folder) {
    throw new ReadOnlyFileSystemException();
  }

  @Override
  public void move(Path from, Path to) {
    throw new ReadOnlyFileSystemException();
  }

  @Override
  public void delete(Path path) {
    throw new ReadOnlyFileSystemException();
  }
}
