package dev.millrace.cli.input;

import dev.millrace.cli.input.CsvOptions.Quoting;
import java.io.IOException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Tells whether quotes enclose the cells of a table with tabs or bars, as spreadsheets write it, or
 * are text, as databases do. The question comes up at the first cell that begins with a quote, and
 * the lines from there on answer it for the whole table.
 */
final class QuotingDetector {
  private static final String SEPARATORS = "\t|";
  private static final int WINDOW_LINES = 100;
  private static final int WINDOW_CHARS = 1 << 20;
  private static final String FIX = "; say which with --quoting csv or --quoting none";

  private final LookaheadReader text;
  private final char separator;
  private final int columns;
  private final Pattern opensQuote;
  private final Pattern wholeRow;
  private final Pattern quotedRow;
  private final Pattern openRow;

  /** Where quotes were first taken to enclose a cell, or 0. */
  private long firstQuotedLine;

  QuotingDetector(LookaheadReader text, char separator, int columns, boolean padded) {
    this.text = text;
    this.separator = separator;
    this.columns = columns;
    String between = "\\x%02x".formatted((int) separator);
    String quote = padded ? " *+\"" : "\"";
    String open = quote + "(?:[^\"]++|\"\")*+";
    String cell = "(?>%s\" *+|(?!%s)[^%s\\n]*+)".formatted(open, quote, between);
    String cells = "(?:" + cell + between + ")";
    opensQuote = Pattern.compile("(?:^|" + between + ")" + quote);
    wholeRow = Pattern.compile(cells + "{" + (columns - 1) + ",}+" + cell);
    quotedRow = Pattern.compile(cells + "*+" + cell + "(?:\\n|\\z)");
    openRow = Pattern.compile(cells + "*+" + open);
  }

  /** With commas and semicolons, which text is full of, quotes always enclose cells. */
  static boolean isNeededFor(char separator) {
    return SEPARATORS.indexOf(separator) >= 0;
  }

  /** How to read the row at the text's next character. After {@code NONE}, ask no more. */
  Quoting ofNextRow() throws IOException {
    String line = lineAt(0);
    if (line.indexOf('"') < 0 || !opensQuote.matcher(line).find()) {
      return Quoting.CSV;
    }
    if (firstQuotedLine == 0) {
      return decide();
    }
    if (isPlain(0)) {
      throw mixed(text.line(), firstQuotedLine);
    }
    return Quoting.CSV;
  }

  /** A cell with both line breaks and separators may be several rows, some of them short. */
  void requireOneRow(CsvRowReader.Row row) {
    for (String cell : row.cells()) {
      if (cell.indexOf('\n') >= 0 && cell.indexOf(separator) >= 0) {
        throw new InvalidInputException(
            row.line(),
            "a quote here may be text, or may make one cell of what look like several rows" + FIX);
      }
    }
  }

  private Quoting decide() throws IOException {
    String window = text.ahead(windowLength());
    Matcher row = quotedRow.matcher(window);
    long line = text.line();
    long plainLine = 0;
    long quotedLine = 0;
    for (int at = 0; at < window.length(); ) {
      int end = text.endOfLine(at) + 1;
      if (isPlain(at)) {
        plainLine = plainLine == 0 ? line : plainLine;
      } else if (row.region(at, window.length()).lookingAt()) {
        quotedLine = quotedLine == 0 && needsQuotes(row.group()) ? line : quotedLine;
        end = row.end();
      } else {
        break; // The row goes on beyond the window, or is wrong either way.
      }
      line += count(window.substring(at, Math.min(end, window.length())), '\n');
      at = end;
    }
    if (plainLine == 0) {
      firstQuotedLine = text.line();
      return Quoting.CSV;
    }
    if (quotedLine > 0) {
      throw mixed(plainLine, quotedLine);
    }
    return Quoting.NONE;
  }

  /** Whether the line is a row as it stands, and enclosing quotes would break it or join it on. */
  private boolean isPlain(int at) throws IOException {
    String line = lineAt(at);
    if (!hasAllCells(line) || wholeRow.matcher(line).matches()) {
      return false;
    }
    if (!openRow.matcher(line).matches()) {
      return true;
    }
    int next = at + line.length();
    while (text.peek(next) == '\n') {
      next++;
    }
    if (text.peek(next) == LookaheadReader.END) {
      return true;
    }
    if (columns == 1) {
      throw new InvalidInputException(
          text.line() + count(text.ahead(at), '\n'),
          "this quote may be text, or may open a cell of several lines" + FIX);
    }
    // Two lines of one row cannot both have all the cells, unless a cell holds separators too.
    return hasAllCells(lineAt(next));
  }

  /** Whether the row has a quoted cell with a separator, a line break or a doubled quote in it. */
  private boolean needsQuotes(String row) {
    String cells = row.endsWith("\n") ? row.substring(0, row.length() - 1) : row;
    return opensQuote.matcher(cells).find()
        && (cells.contains("\n") || cells.contains("\"\"\"") || count(cells, separator) >= columns);
  }

  private int windowLength() throws IOException {
    int length = text.endOfLine(0) + 1;
    for (int lines = 1; lines < WINDOW_LINES && length < WINDOW_CHARS; lines++) {
      if (text.wouldBlockAt(length) || text.peek(length) == LookaheadReader.END) {
        break;
      }
      length = text.endOfLine(length) + 1;
    }
    return length;
  }

  private boolean hasAllCells(String line) {
    return count(line, separator) + 1 >= columns;
  }

  private String lineAt(int at) throws IOException {
    return text.between(at, text.endOfLine(at));
  }

  private static long count(String text, char wanted) {
    return text.chars().filter(each -> each == wanted).count();
  }

  private static InvalidInputException mixed(long plainLine, long quotedLine) {
    return new InvalidInputException(
        plainLine,
        "a quote looks like text here, but quotes enclose a cell on line " + quotedLine + FIX);
  }
}
