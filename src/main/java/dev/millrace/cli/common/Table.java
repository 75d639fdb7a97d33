package dev.millrace.cli.common;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A text table. Every cell is escaped for a terminal. Null and an empty collection show as a dash,
 * and a column that holds a {@link Number} or an {@link Amount} is right-aligned.
 */
public final class Table {
  /** A number with its unit. */
  public record Amount(String text) {}

  private final List<List<String>> rows = new ArrayList<>();
  private final boolean[] rightAligned;
  private boolean alignsNumbers = true;

  public Table(String... headings) {
    this(headings.length);
    rows.add(List.of(headings));
  }

  private Table(int columns) {
    rightAligned = new boolean[columns];
  }

  /** Two columns without headings: a name and its value. */
  public static Table ofProperties() {
    var table = new Table(2);
    table.alignsNumbers = false;
    return table;
  }

  /** Null stands for unknown. */
  public static Amount bytes(@Nullable Long bytes) {
    return bytes == null ? new Amount("-") : bytes(bytes.longValue());
  }

  public static Amount bytes(long bytes) {
    return new Amount(TextFormat.bytes(bytes));
  }

  public Table row(@Nullable Object... cells) {
    if (cells.length != rightAligned.length) {
      throw new IllegalArgumentException("A row needs " + rightAligned.length + " cells");
    }
    for (int i = 0; i < cells.length; i++) {
      rightAligned[i] |=
          alignsNumbers && (cells[i] instanceof Number || cells[i] instanceof Amount);
    }
    rows.add(Arrays.stream(cells).map(Table::show).map(TextFormat::escape).toList());
    return this;
  }

  public List<String> lines() {
    int[] widths = new int[rightAligned.length];
    for (List<String> row : rows) {
      Arrays.setAll(widths, i -> Math.max(widths[i], width(row.get(i))));
    }
    return rows.stream().map(row -> line(row, widths)).toList();
  }

  private String line(List<String> row, int[] widths) {
    var line = new StringBuilder();
    for (int i = 0; i < widths.length; i++) {
      String padding = " ".repeat(widths[i] - width(row.get(i)));
      line.append(rightAligned[i] ? padding + row.get(i) : row.get(i) + padding).append("  ");
    }
    return line.toString().stripTrailing();
  }

  private static String show(@Nullable Object cell) {
    if (cell instanceof Collection<?> items) {
      return items.isEmpty() ? "-" : items.stream().map(Table::show).collect(joining(","));
    }
    if (cell instanceof Amount amount) {
      return amount.text();
    }
    return cell == null ? "-" : cell.toString();
  }

  private static int width(String text) {
    return text.codePoints().map(Table::width).sum();
  }

  /**
   * An approximation: combining marks take no columns, and East Asian scripts and emoji take two.
   */
  private static int width(int c) {
    if (Character.getType(c) == Character.NON_SPACING_MARK) {
      return 0;
    }
    boolean wide =
        (c >= 0x2e80 && c <= 0xd7a3)
            || (c >= 0xff01 && c <= 0xff60)
            || (c >= 0x1f300 && c < 0x40000);
    return wide ? 2 : 1;
  }
}
