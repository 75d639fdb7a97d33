package dev.millrace.cli.common;

import dev.millrace.config.TextDecoder;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** A file whose first line is a password. */
public final class PasswordFile {
  private static final int MAX_BYTES = 1 << 20;

  private PasswordFile() {}

  /** The password, without a byte-order mark or the line end. */
  public static String read(Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      String line = TextDecoder.decode(in.readNBytes(MAX_BYTES)).lines().findFirst().orElse("");
      if (line.isEmpty()) {
        throw new CommandException("The first line of " + file + " is empty");
      }
      return line;
    } catch (IOException e) {
      String reason = Files.exists(file) ? "it is not a readable UTF-8 file" : "no such file";
      throw new CommandException("Cannot read " + file + ": " + reason, e);
    }
  }
}
