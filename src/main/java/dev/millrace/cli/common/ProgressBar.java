package dev.millrace.cli.common;

import java.util.Locale;
import java.util.function.Supplier;

/**
 * A progress bar on standard error, drawn only at a terminal and only once the work has taken a
 * moment. Closing erases it. Thread-safe.
 */
public final class ProgressBar implements AutoCloseable {
  private static final long FIRST_DRAW_NANOS = 300_000_000;
  private static final long REDRAW_NANOS = 100_000_000;
  private static final int WIDTH = 24;
  private static final String ERASE_LINE = "\r\033[K";

  private final Terminal terminal;
  private final String label;
  private final long total;
  private volatile boolean enabled;
  private boolean drawn;
  private volatile long nextDrawNanos = System.nanoTime() + FIRST_DRAW_NANOS;

  /** A total of 0 or less means unknown: the label and the detail are shown without a bar. */
  public ProgressBar(Terminal terminal, String label, long total) {
    this.terminal = terminal;
    this.label = TextFormat.escape(label);
    this.total = total;
    enabled = terminal.errIsTty() && !"dumb".equals(terminal.variable("TERM"));
  }

  /**
   * Cheap enough to call for every record. {@code detail} is evaluated only when the bar is drawn.
   */
  public void update(long done, Supplier<String> detail) {
    if (enabled && System.nanoTime() - nextDrawNanos >= 0) {
      draw(done, detail);
    }
  }

  private synchronized void draw(long done, Supplier<String> detail) {
    if (!enabled) {
      return;
    }
    nextDrawNanos = System.nanoTime() + REDRAW_NANOS;
    drawn = true;
    terminal.err().print(ERASE_LINE + label + " " + bar(done) + TextFormat.escape(detail.get()));
  }

  /** Prints a line in place of the bar, which the next update draws again. */
  public synchronized void note(String line) {
    if (drawn) {
      terminal.err().print(ERASE_LINE);
    }
    terminal.note(line);
  }

  @Override
  public synchronized void close() {
    if (drawn) {
      terminal.err().print(ERASE_LINE);
    }
    enabled = false;
    drawn = false;
  }

  private String bar(long done) {
    if (total <= 0) {
      return "";
    }
    double fraction = Math.max(0, Math.min(1, (double) done / total));
    int full = (int) (fraction * WIDTH);
    return String.format(
        Locale.ROOT,
        "%s%s %3d%% ",
        "█".repeat(full),
        "░".repeat(WIDTH - full),
        (int) (fraction * 100));
  }
}
