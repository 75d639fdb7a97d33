package dev.millrace.cli.log;

import dev.millrace.cli.common.CommandException;
import dev.millrace.disk.Disk;
import dev.millrace.disk.ReadOnlyDisk;
import dev.millrace.log.recovery.LogInspector;
import dev.millrace.log.recovery.WalInspector;
import dev.millrace.log.wal.WalReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * The logs under the paths that the user gave.
 *
 * @param paths each is a segment or a partition's folder
 */
record LogPaths(List<Path> paths, List<Path> walFiles, long bytes) {
  /** The levels below a data folder: topics, a topic, a partition. */
  private static final int MAX_DEPTH = 3;

  static LogPaths under(List<Path> given) throws IOException {
    List<Path> found = new ArrayList<>();
    long bytes = 0;
    for (Path path : given) {
      int before = found.size();
      if (Files.isDirectory(path)) {
        bytes += search(path, MAX_DEPTH, found);
      } else if (!Files.exists(path)) {
        throw new NoSuchFileException(path.toString());
      } else if (LogInspector.isSideFile(path)) {
        throw new CommandException(path + " is not a segment; those end in .log");
      } else {
        found.add(path);
        bytes += WalReader.isWalFile(path) ? 0 : Files.size(path);
      }
      if (found.size() == before && !isEmptyDataFolder(path)) {
        throw new CommandException(
            path + " holds no log; name a segment, a partition or a data folder");
      }
    }
    List<Path> walFiles = found.stream().filter(WalReader::isWalFile).toList();
    found.removeAll(walFiles);
    return new LogPaths(found, walFiles, bytes);
  }

  /** The partition number in the name of a segment's folder, or else 0. */
  static int partitionOf(Path segment) {
    String folder = String.valueOf(Disk.folderOf(segment).normalize().getFileName());
    return folder.matches("\\d{1,9}") ? Integer.parseInt(folder) : 0;
  }

  void inspect(LogInspector.Visitor visitor) throws IOException {
    WalInspector.inspect(walFiles, visitor);
    for (Path path : paths) {
      if (Files.isDirectory(path)) {
        LogInspector.inspectFolder(path, visitor);
      } else {
        LogInspector.inspectSegment(path, visitor);
      }
    }
  }

  /** Returns the size of the segments that it found. */
  private static long search(Path folder, int depth, List<Path> found) throws IOException {
    List<Path> entries = new ReadOnlyDisk().list(folder);
    boolean isLog = LogInspector.isLog(entries) || (entries.isEmpty() && isNumbered(folder));
    if (isLog) {
      found.add(folder);
    }
    long bytes = 0;
    for (Path entry : entries) {
      if (isLog && entry.toString().endsWith(".log")) {
        bytes += entry.toFile().length();
      } else if (WalReader.isWalFile(entry)) {
        found.add(entry);
      } else if (depth > 0 && Files.isDirectory(entry) && !entry.endsWith("lost+found")) {
        bytes += search(entry, depth - 1, found);
      }
    }
    return bytes;
  }

  private static boolean isNumbered(Path folder) {
    return String.valueOf(folder.getFileName()).matches("\\d{1,9}");
  }

  /** A data folder that has no topic yet. */
  private static boolean isEmptyDataFolder(Path folder) {
    return Files.exists(folder.resolve("node.properties"));
  }
}
