package dev.millrace.config;

import dev.millrace.model.StartupException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** Reads a small text file as any editor may have saved it. */
final class TextFile {
  private static final int MAX_BYTES = 1 << 20;

  private TextFile() {}

  /** The text, without a byte-order mark, and with every line ending in a line feed. */
  static String read(Path file) {
    byte[] bytes = readBytes(file);
    Charset charset = Unicode.formOf(bytes);
    CharBuffer chars = CharBuffer.allocate(bytes.length);
    boolean malformed = charset.newDecoder().decode(ByteBuffer.wrap(bytes), chars, true).isError();
    String text = chars.flip().toString().replace("\r\n", "\n").replace('\r', '\n');
    if (malformed) {
      throw new StartupException(
          "%s line %d: this is not %s text; save the file as UTF-8"
              .formatted(file, lineAt(text, text.length()), charset));
    }
    return text.startsWith("\uFEFF") ? text.substring(1) : text;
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
