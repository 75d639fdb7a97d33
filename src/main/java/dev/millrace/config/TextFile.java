package dev.millrace.config;

import dev.millrace.model.StartupException;
import java.io.CharConversionException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** Reads the config file, or a secret's file that it names. A failure stops the start. */
final class TextFile {
  private static final int MAX_BYTES = 1 << 20;

  private TextFile() {}

  /** The text, without a byte-order mark, and with every line ending in a line feed. */
  static String read(Path file) {
    try {
      return TextDecoder.decode(readBytes(file)).replace("\r\n", "\n").replace('\r', '\n');
    } catch (CharConversionException e) {
      throw new StartupException(file + " " + e.getMessage(), e);
    }
  }

  static long lineAt(String text, int index) {
    return 1 + text.chars().limit(index).filter(c -> c == '\n').count();
  }

  private static byte[] readBytes(Path file) {
    if (Files.isDirectory(file)) {
      throw new StartupException(file + " is a folder; --config expects a YAML or JSON file");
    }
    try (InputStream in = Files.newInputStream(file)) {
      byte[] bytes = in.readNBytes(MAX_BYTES + 1);
      if (bytes.length > MAX_BYTES) {
        throw new StartupException(file + " is over 1 MiB, which is too large for a config file");
      }
      return bytes;
    } catch (NoSuchFileException e) {
      throw new StartupException("the config file " + file.toAbsolutePath() + " does not exist", e);
    } catch (AccessDeniedException e) {
      throw new StartupException("cannot read the config file " + file + ": permission denied", e);
    } catch (IOException e) {
      throw new StartupException("cannot read the config file " + file + ": " + e.getMessage(), e);
    }
  }
}
