package dev.millrace.pipe.file;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.millrace.model.BrokerException;
import dev.millrace.pipe.definition.ExternalAccessPolicy;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stages and publishes the files of a target folder. No file stays open, and no symbolic link to a
 * file is followed.
 */
final class StagingFolder {
  private static final Logger LOG = LoggerFactory.getLogger(StagingFolder.class);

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

  /** Compresses the file if asked, and fsyncs it. */
  StagedFile seal(StagedFile file, boolean gzip) throws IOException {
    StagedFile sealed = gzip ? file.zipped() : file;
    if (gzip) {
      try (InputStream in = Files.newInputStream(pathOf(file), NOFOLLOW_LINKS);
          OutputStream out =
              new GZIPOutputStream(Files.newOutputStream(pathOf(sealed), CREATE_NEW), 64 << 10)) {
        in.transferTo(out);
      }
      Files.delete(pathOf(file));
    }
    try (FileChannel channel = FileChannel.open(pathOf(sealed), WRITE, NOFOLLOW_LINKS)) {
      channel.force(true);
    }
    return sealed;
  }

  /** Fsyncs the staging folder, so that its files' names survive a crash. */
  void fsync() throws IOException {
    fsync(staging());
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
    fsync(folder);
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
    if (!Files.isDirectory(folder)) {
      Files.createDirectories(folder);
      fsync(root);
    }
    return folder;
  }

  private static void fsync(Path folder) throws IOException {
    try (FileChannel channel = FileChannel.open(folder, READ)) {
      channel.force(true);
    }
  }
}
