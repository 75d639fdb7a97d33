package dev.millrace.cli.common;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;

/** A command's standard streams and environment variables. Text is always UTF-8. */
public final class Terminal {
  /** The root command, which gives the others their terminal. */
  public interface Holder {
    Terminal terminal();
  }

  private static final byte[] LINE_END = {'\n'};

  private final InputStream in;
  private final OutputStream out;
  private final boolean isProcessOutput;
  private final PrintStream err;
  private final Map<String, String> variables;
  private final IntPredicate isTty;
  private @Nullable Boolean outIsTty;

  /** {@code isTty} says whether a file descriptor is a terminal. */
  public Terminal(
      InputStream in,
      OutputStream out,
      OutputStream err,
      Map<String, String> variables,
      IntPredicate isTty) {
    this.in = in;
    isProcessOutput = out instanceof FileOutputStream;
    this.out = new BufferedOutputStream(out, 1 << 16);
    this.err = new PrintStream(err, true, UTF_8);
    this.variables = variables;
    this.isTty = isTty;
  }

  public static Terminal ofProcess() {
    return new Terminal(
        System.in,
        new FileOutputStream(FileDescriptor.out),
        new FileOutputStream(FileDescriptor.err),
        ProcessArguments.variables(),
        Terminal::isDevice);
  }

  public static Terminal of(CommandSpec command) {
    return ((Holder) command.root().userObject()).terminal();
  }

  public InputStream in() {
    return in;
  }

  /** An environment variable, or null if it is unset or empty. */
  public @Nullable String variable(String name) {
    String value = variables.get(name);
    return value == null || value.isEmpty() ? null : value;
  }

  public boolean inIsTty() {
    return isTty.test(0);
  }

  /** If true, pass users' text through {@link TextFormat#escape}. */
  public boolean outIsTty() {
    if (outIsTty == null) {
      outIsTty = isTty.test(1); // Cached: this is a system call, and is needed for every record.
    }
    return outIsTty;
  }

  public boolean errIsTty() {
    return isTty.test(2);
  }

  /**
   * Writes data as it is, through a buffer. Throws {@link BrokenPipeException} once the reader is
   * gone.
   */
  public void write(byte[] bytes, int from, int length) {
    try {
      out.write(bytes, from, length);
    } catch (IOException e) {
      throw writeFailure(e);
    }
  }

  public void write(byte[] bytes) {
    write(bytes, 0, bytes.length);
  }

  /** Writes a line of data as it is. */
  public void println(String line) {
    write((line + "\n").getBytes(UTF_8));
  }

  /** Writes a line of users' data: unchanged to a pipe or file, and escaped to a terminal. */
  public void writeLine(byte[] data) {
    write(outIsTty() ? TextFormat.escape(new String(data, UTF_8)).getBytes(UTF_8) : data);
    write(LINE_END);
  }

  /** Call this before blocking on anything. The end of a command flushes too. */
  public void flush() {
    try {
      out.flush();
    } catch (IOException e) {
      throw writeFailure(e);
    }
  }

  /** Prints one escaped line on standard error. */
  public void note(String line) {
    err.print(TextFormat.escape(line) + "\n");
  }

  public PrintStream err() {
    return err;
  }

  /** Asks on standard error. Any answer but yes is a no. */
  public boolean confirm(String question) {
    err.print(TextFormat.escape(question) + " [y/N] ");
    err.flush();
    try {
      String answer = new BufferedReader(new InputStreamReader(in, UTF_8)).readLine();
      return answer != null && answer.strip().matches("(?i)y|yes");
    } catch (IOException e) {
      throw new CommandException("Cannot read the answer: " + e.getMessage(), e);
    }
  }

  /** Prompts for a password without echo. Null if there is no terminal. */
  @SuppressWarnings("SystemConsoleNull") // Before Java 22 it is null without a terminal.
  public @Nullable String readPassword(String prompt) {
    var console = inIsTty() ? System.console() : null;
    char[] secret = console == null ? null : console.readPassword("%s", TextFormat.escape(prompt));
    return secret == null ? null : new String(secret);
  }

  /**
   * Tells a broken pipe, which ends a command quietly, from other write errors such as a full disk.
   */
  private RuntimeException writeFailure(IOException e) {
    // The operating system's message is in the user's language, so the descriptor is checked too.
    boolean pipe =
        String.valueOf(e.getMessage()).toLowerCase(Locale.ROOT).contains("pipe")
            || (isProcessOutput && target(1).startsWith("pipe:"));
    return pipe
        ? new BrokenPipeException(e)
        : new CommandException("Cannot write the output: " + e.getMessage(), e);
  }

  /** {@code System.console()} tells only whether input and output are both terminals. */
  @SuppressWarnings("SystemConsoleNull")
  private static boolean isDevice(int descriptor) {
    String target = target(descriptor);
    return target.isEmpty()
        ? System.console() != null
        : target.startsWith("/dev/pts/") || target.startsWith("/dev/tty");
  }

  private static String target(int descriptor) {
    try {
      return Files.readSymbolicLink(Path.of("/proc/self/fd/" + descriptor)).toString();
    } catch (IOException notLinux) {
      return "";
    }
  }
}
