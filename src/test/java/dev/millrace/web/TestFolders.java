package dev.millrace.web;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Backs up a stopped node's folders, and puts them back. */
final class TestFolders {
  private TestFolders() {}

  static void replace(Path old, Path with) throws IOException {
    MoreFiles.deleteRecursively(old, RecursiveDeleteOption.ALLOW_INSECURE);
    Files.move(with, old);
  }

  static void copy(Path from, Path to) throws IOException {
    try (Stream<Path> paths = Files.walk(from)) {
      for (Path path : paths.toList()) {
        Files.copy(path, to.resolve(from.relativize(path)));
      }
    }
  }
}
