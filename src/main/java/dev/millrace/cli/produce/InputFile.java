package dev.millrace.cli.produce;

import dev.millrace.cli.common.CommandException;
import dev.millrace.cli.common.Terminal;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;

/** A file or standard input, and how many bytes of it have been read. */
final class InputFile extends FilterInputStream {
  static final String STDIN = "-";

  private final String name;
  private final long size;
  private long position;
  private Runnable beforeWait = () -> {};

  private InputFile(InputStream in, String name, long size) {
    super(in);
    this.name = name;
    this.size = size;
  }

  static InputFile open(String file, Terminal terminal) {
    if (file.equals(STDIN)) {
      return new InputFile(terminal.in(), "standard input", 0);
    }
    try {
      // Unlike a channel's stream, FileInputStream supports available() on a named pipe.
      return new InputFile(new FileInputStream(file), file, new File(file).length());
    } catch (FileNotFoundException unreadable) {
      boolean unencodable = file.chars().anyMatch(c -> c > 0x7F) && !hasUnicodeNames();
      throw new CommandException(
          unencodable
              ? "Java cannot open " + file + " in this locale; set LC_ALL=C.UTF-8, or pipe it in"
              : "Cannot read " + unreadable.getMessage(),
          unreadable);
    }
  }

  String name() {
    return name;
  }

  /** The size in bytes, or 0 if it is unknown. */
  long size() {
    return size;
  }

  long position() {
    return position;
  }

  /** Has the action run before each read that may wait for more input. */
  void beforeWait(Runnable action) {
    beforeWait = action;
  }

  @Override
  public int read(byte[] target, int from, int length) throws IOException {
    if (available() == 0) {
      beforeWait.run();
    }
    int count = super.read(target, from, length);
    position += Math.max(count, 0);
    return count;
  }

  /** A regular file never blocks, so its end must not look like an idle pipe. */
  @Override
  public int available() throws IOException {
    return size > 0 ? 1 : super.available();
  }

  private static boolean hasUnicodeNames() {
    return !System.getProperty("sun.jnu.encoding", "").startsWith("ANSI_X3.4");
  }
}
