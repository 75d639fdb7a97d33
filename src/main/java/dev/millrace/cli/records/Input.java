package dev.millrace.cli.records;

import dev.millrace.cli.common.Failure;
import dev.millrace.cli.common.Terminal;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;

/** A file or standard input, and how far it has been read. */
final class Input extends FilterInputStream {
  static final String STANDARD = "-";

  private final String name;
  private final long size;
  private long position;

  private Input(InputStream in, String name, long size) {
    super(in);
    this.name = name;
    this.size = size;
  }

  static Input open(String file, Terminal terminal) {
    if (file.equals(STANDARD)) {
      return new Input(terminal.in(), "standard input", 0);
    }
    try {
      // Unlike a channel's stream, this one can say what a named pipe has ready.
      return new Input(new FileInputStream(file), file, new File(file).length());
    } catch (FileNotFoundException unreadable) {
      boolean misspelt = file.chars().anyMatch(c -> c > 0x7F) && !hasUnicodeNames();
      throw new Failure(
          misspelt
              ? "Java cannot open " + file + " in this locale; set LC_ALL=C.UTF-8, or pipe it in"
              : "Cannot read " + unreadable.getMessage(),
          unreadable);
    }
  }

  String name() {
    return name;
  }

  /** 0 if it is not known. */
  long size() {
    return size;
  }

  long position() {
    return position;
  }

  @Override
  public int read(byte[] target, int from, int most) throws IOException {
    int count = super.read(target, from, most);
    position += Math.max(count, 0);
    return count;
  }

  /** A file never keeps its reader waiting, so its end must not pass for a pipe's pause. */
  @Override
  public int available() throws IOException {
    return size > 0 ? 1 : super.available();
  }

  private static boolean hasUnicodeNames() {
    return !System.getProperty("sun.jnu.encoding", "").startsWith("ANSI_X3.4");
  }
}
