package dev.millrace.cli.input;

import dev.millrace.cli.input.CsvOptions.Quoting;
import dev.millrace.cli.input.CsvRowReader.Row;
import dev.millrace.json.JsonValue;
import java.io.IOException;
import java.io.Reader;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Each row of a table is a JSON object. The first lines show the separator and the header. */
final class CsvSource implements RecordSource {
  private static final String SEPARATORS = ",;\t|";
  private static final String TAB_FIRST = "\t,;|";
  private static final int SAMPLE_LINES = 100;
  private static final int SAMPLE_CHARS = 1 << 20;
  private static final Pattern EXCEL_HINT = Pattern.compile("(?i)\"?sep=([^\"])\"?[,;\\s]*");
  private static final Pattern TOTAL = Pattern.compile("(?i)\\s*(grand )?totals?:?\\s*");

  private final LookaheadReader text;
  private final Consumer<String> notices;
  private final char separator;
  private final boolean isPadded;
  private CsvRowReader rows;
  private @Nullable QuotingDetector quotingDetector;
  private final @Nullable CsvColumns columns;
  private List<String> header = List.of();
  private long rowLine;
  private int rowChars;
  private long totalLine;

  /** With {@code prefersTabs}, tabs separate the cells unless another character fits better. */
  CsvSource(
      LookaheadReader text,
      @Nullable String keyField,
      CsvOptions options,
      boolean prefersTabs,
      Consumer<String> notices)
      throws IOException {
    this.text = text;
    this.notices = notices;
    String separators = skipToTable(options, prefersTabs ? TAB_FIRST : SEPARATORS);
    CsvSample sample = sample(separators, options);
    if (!options.locatesHeader() && !sample.table().isEmpty()) {
      sample.requireClearHeader(notices);
      skipTo(sample.first().line());
    }
    separator = sample.separator();
    isPadded = isPadded(separator);
    Quoting quoting = Objects.requireNonNullElse(options.quoting(), Quoting.CSV);
    rows = new CsvRowReader(new LineReader(), text.line(), separator, quoting, isPadded);
    if (options.quoting() == null && QuotingDetector.isNeededFor(separator)) {
      int width = sample.table().isEmpty() ? 1 : sample.first().cells().size();
      quotingDetector = new QuotingDetector(text, separator, width, isPadded);
    }
    Row names = new Row(text.line(), options.columns());
    if (options.columns().isEmpty() || options.headerLine() != null) {
      Row found = nextNonBlank();
      header = found == null ? header : found.cells();
      names = options.columns().isEmpty() ? found : names;
    }
    columns = names == null ? null : new CsvColumns(names, keyField, options, sample.table());
    if (!sample.above().isEmpty()) {
      Row title = sample.above().get(0);
      notices.accept(
          "took line %d for the header, and left out what is above it, from %s; --header-line names another"
              .formatted(sample.first().line(), JsonValue.quote(title.cell(0))));
    }
  }

  @Override
  public @Nullable InputRecord next() throws IOException {
    Row row = nextRow();
    return row == null || columns == null ? null : columns.toRecord(row);
  }

  @Override
  public boolean skip() throws IOException {
    return nextRow() != null;
  }

  private @Nullable Row nextRow() throws IOException {
    Row row = nextNonBlank();
    while (row != null && header.size() > 1 && row.cells().equals(header)) {
      notices.accept("left out line %d, which repeats the header".formatted(row.line()));
      row = nextNonBlank();
    }
    if (row == null && totalLine > 0) {
      notices.accept("line %d looks like totals, but counts as a row".formatted(totalLine));
    }
    totalLine = row != null && TOTAL.matcher(row.cell(0)).matches() ? row.line() : 0;
    return row;
  }

  /** Returns the separators that the table may have. */
  private String skipToTable(CsvOptions options, String usual) throws IOException {
    Integer headerLine = options.headerLine();
    Matcher hint = EXCEL_HINT.matcher(text.ahead(text.endOfLine(0)));
    String separators = usual;
    if (hint.matches()) {
      separators = hint.group(1);
      text.takeLine();
    }
    if (headerLine != null) {
      skipTo(headerLine);
      if (text.peek(0) == LookaheadReader.END) {
        throw new InvalidInputException(
            text.line(), "the input ends before --header-line " + headerLine);
      }
    }
    while (text.peek(0) != LookaheadReader.END && text.ahead(text.endOfLine(0)).isBlank()) {
      text.takeLine();
    }
    if (text.ahead(3).equals("```")) {
      throw new InvalidInputException(
          text.line(), "remove the Markdown code fence from around the table");
    }
    return options.separator() == null ? separators : options.separator().toString();
  }

  private void skipTo(long line) throws IOException {
    while (text.line() < line && text.peek(0) != LookaheadReader.END) {
      text.takeLine();
    }
  }

  private CsvSample sample(String separators, CsvOptions options) throws IOException {
    int length = 0;
    for (int lines = 0; lines < SAMPLE_LINES && length < SAMPLE_CHARS; lines++) {
      if (text.wouldBlockAt(length)
          && bestSample(length, separators, options).isConclusive(options)) {
        break;
      }
      if (text.peek(length) == LookaheadReader.END) {
        break;
      }
      length = text.endOfLine(length) + 1;
    }
    return bestSample(length, separators, options);
  }

  private CsvSample bestSample(int length, String separators, CsvOptions options)
      throws IOException {
    List<CsvSample> candidates = new ArrayList<>();
    for (int at = 0; at < separators.length(); at++) {
      char separator = separators.charAt(at);
      for (Quoting quoting : Quoting.values()) {
        if (options.quoting() == null
            ? quoting == Quoting.CSV || QuotingDetector.isNeededFor(separator)
            : quoting == options.quoting()) {
          candidates.add(
              CsvSample.of(text.ahead(length), text.line(), separator, quoting, options));
        }
      }
    }
    return Collections.max(candidates, CsvSample.BY_FIT);
  }

  /** Spaces after the header's separators mean that spaces around cells are padding, not data. */
  private boolean isPadded(char separator) throws IOException {
    String unquoted = text.ahead(text.endOfLine(0)).replaceAll("\"[^\"]*\"", "x");
    return unquoted.contains(separator + " ");
  }

  private @Nullable Row nextNonBlank() throws IOException {
    while (true) {
      if (quotingDetector != null && quotingDetector.ofNextRow() == Quoting.NONE) {
        notices.accept(
            "from line %d on, quotes are kept as text, since not all enclose cells; see --quoting"
                .formatted(text.line()));
        quotingDetector = null;
        rows = new CsvRowReader(new LineReader(), text.line(), separator, Quoting.NONE, isPadded);
      }
      rowLine = rows.line();
      rowChars = 0;
      Row row = rows.next();
      if (row != null && quotingDetector != null) {
        quotingDetector.requireOneRow(row);
      }
      if (row == null || row.width() > 0) {
        return row;
      }
    }
  }

  /**
   * Gives the parser one line at a time, so that it never blocks for input beyond the current row.
   */
  private final class LineReader extends Reader {
    @Override
    public int read(char[] target, int from, int maxLength) throws IOException {
      if (rowChars > LookaheadReader.MAX_RECORD_CHARS) {
        throw LookaheadReader.tooLong(rowLine);
      }
      if (text.peek(0) == LookaheadReader.END) {
        return -1;
      }
      int count = text.peekInto(0, target, from, Math.min(maxLength, text.endOfLine(0) + 1));
      text.skip(count);
      rowChars += count;
      return count;
    }

    @Override
    public void close() {}
  }
}
