package dev.millrace.cli.common;

import dev.millrace.config.Unicode;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;

/** A file whose first line is a password, in any form of Unicode that an editor may have chosen. */
public final class PasswordFile {
  private static final int MAX_BYTES = 1 << 20;

  private PasswordFile() {}

  /** Without the byte-order mark and the line end. */
  public static String read(Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      byte[] bytes = in.readNBytes(MAX_BYTES);
      String text = Unicode.formOf(bytes).newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
      String line = text.replaceFirst("^\\uFEFF", "").lines().findFirst().orElse("");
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
