package dev.millrace.pipe.definition;

import dev.millrace.config.PipeField;
import dev.millrace.config.TextDecoder;
import java.io.CharConversionException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Where a password or token comes from. It is read anew for each use, so it can be rotated. */
public sealed interface PipeSecret {
  int MAX_BYTES = 16 << 10;

  /** May block. */
  String read() throws IOException;

  record Variable(String name) implements PipeSecret {
    @Override
    public String read() throws IOException {
      String value = System.getenv(name);
      if (value == null) {
        throw new IOException("the variable " + name + " is not set");
      }
      return value;
    }
  }

  record InFile(Path path) implements PipeSecret {
    /** Without the line break that editors and {@code echo} add. */
    @Override
    public String read() throws IOException {
      if (!Files.isRegularFile(path) || !Files.isReadable(path) || Files.size(path) > MAX_BYTES) {
        throw new IOException(path + " is not a readable file of at most " + MAX_BYTES + " bytes");
      }
      try {
        return TextDecoder.decode(Files.readAllBytes(path)).replaceFirst("\\r?\\n\\z", "");
      } catch (CharConversionException e) {
        throw new IOException(path + " " + e.getMessage(), e);
      }
    }
  }

  /** From a variable that the config file has expanded. */
  record Expanded(PipeField field) implements PipeSecret {
    @Override
    public String read() {
      return field.text();
    }
  }
}
