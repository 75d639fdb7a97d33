package dev.millrace.pipe.file;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.millrace.disk.Disk;
import dev.millrace.disk.RealDisk;
import dev.millrace.model.BrokerException;
import dev.millrace.pipe.definition.ExternalAccessPolicy;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;
import java.util.zip.Checksum;
import java.util.zip.GZIPOutputStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stages and publishes the files of a target folder. No file stays open, and no symbolic link to a
 * file is followed.
 */
final class StagingFolder {
  private static final Logger LOG = LoggerFactory.getLogger(StagingFolder.class);

  private final Disk disk = new RealDisk();
  private final Path root;
  private final ExternalAccessPolicy accessPolicy;

  StagingFolder(Path root, ExternalAccessPolicy accessPolicy) {
    this.root = root;
    this.accessPolicy = accessPolicy;
  }

  List<StagedFile> list(String tag) throws IOException {
    try (Stream<Path> files = Files.list(staging())) {
      return files
          .flatMap(file -> StagedFile.parse(String.valueOf(file.getFileName())).stream())
          .filter(file -> file.tag().equals(tag))
          .toList();
    }
  }

  void create(StagedFile file) throws IOException {
    Files.createFile(pathOf(file));
  }

  /** Fails if the file has gone, so that a partial file is never published. */
  void append(StagedFile file, byte[] lines) throws IOException {
    Files.write(pathOf(file), lines, APPEND, NOFOLLOW_LINKS);
  }

  /**
   * Compresses the file, or else writes it over itself, and fsyncs the result. Linux may have
   * failed to write what was appended, and forgotten that since the file was closed. So the bytes
   * are checked against their checksum, and written through the channel that is synced.
   */
  StagedFile seal(StagedFile file, Checksum appended, boolean gzip) throws IOException {
    StagedFile sealed = gzip ? file.zipped() : file;
    try (var in =
            new CheckedInputStream(
                Files.newInputStream(pathOf(file), NOFOLLOW_LINKS), new CRC32C());
        FileChannel channel =
            FileChannel.open(pathOf(sealed), WRITE, gzip ? CREATE_NEW : NOFOLLOW_LINKS);
        OutputStream plain = Channels.newOutputStream(channel);
        OutputStream out = gzip ? new GZIPOutputStream(plain, 64 << 10) : plain) {
      in.transferTo(out);
      if (in.getChecksum().getValue() != appended.getValue()) {
        throw new IOException(pathOf(file) + " does not hold what was written to it");
      }
      if (out instanceof GZIPOutputStream zipped) {
        zipped.finish();
      }
      channel.force(true);
    }
    if (gzip) {
      Files.delete(pathOf(file));
    }
    return sealed;
  }

  /** Fsyncs the staging folder, so that its files' names survive a crash. */
  void fsync() throws IOException {
    syncWithName(staging());
  }

  void publish(StagedFile file, String prefix) throws IOException {
    Path folder = folder("date=" + file.date());
    Path staged = pathOf(file);
    try {
      Files.move(
          staged, folder.resolve(file.publishedName(prefix)), StandardCopyOption.ATOMIC_MOVE);
    } catch (NoSuchFileException gone) {
      // The old owner and the new one may both publish it.
      if (Files.exists(staged)) {
        throw gone;
      }
    }
    syncWithName(folder);
  }

  void discard(StagedFile file) {
    try {
      Files.deleteIfExists(pathOf(file));
    } catch (IOException | BrokerException e) {
      LOG.debug("{} stays until its partition is opened again: {}", file.name(), e.toString());
    }
  }

  private Path pathOf(StagedFile file) throws IOException {
    return staging().resolve(file.name());
  }

  private Path staging() throws IOException {
    return folder("_staging");
  }

  private Path folder(String name) throws IOException {
    Path folder = root.resolve(name);
    accessPolicy.checkFolder(folder);
    disk.createDirectoriesDurably(folder);
    return folder;
  }

  /** The folder's maker, on any node, may have been killed before it synced the name. */
  private void syncWithName(Path folder) throws IOException {
    disk.syncDirectory(folder);
    disk.syncDirectory(root);
  }
}
