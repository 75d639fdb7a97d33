package dev.millrace.cli.input;

import dev.millrace.cli.input.CsvOptions.Quoting;
import dev.millrace.cli.input.CsvRowReader.Row;
import java.io.IOException;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The first non-blank rows of a table, split at one candidate separator.
 *
 * @param above the title, or any other rows above the header
 * @param table the header and the rows below it
 */
record CsvSample(char separator, List<Row> above, List<Row> table) {
  private static final String UNIT = "\\[.+]|\\(.+\\)";
  private static final Set<String> NO_NUMBER = Set.of("", "-", "NA", "N/A", "n/a", "NaN", "null");

  /** Ranks samples by how many rows have as many cells as the header, and then by width. */
  static final Comparator<CsvSample> BY_FIT =
      Comparator.comparingLong(CsvSample::fittingRows)
          .thenComparingInt(sample -> sample.fittingRows() == 0 ? 0 : sample.first().width());

  static CsvSample of(
      String text, long firstLine, char separator, Quoting quoting, CsvOptions options)
      throws IOException {
    List<Row> rows = new ArrayList<>();
    var reader = new CsvRowReader(new StringReader(text), firstLine, separator, quoting, true);
    try {
      for (Row row = reader.next(); row != null; row = reader.next()) {
        if (row.width() > 0) {
          rows.add(row);
        }
      }
    } catch (InvalidInputException wrongSeparatorOrTruncated) {
      // A real syntax error is reported when the table is read.
    }
    int header = options.locatesHeader() ? 0 : header(rows);
    return new CsvSample(separator, rows.subList(0, header), rows.subList(header, rows.size()));
  }

  Row first() {
    return table.get(0);
  }

  long fittingRows() {
    int cells = table.isEmpty() ? 0 : first().cells().size();
    return cells < 2 ? 0 : table.stream().filter(row -> row.cells().size() == cells).count();
  }

  /** Whether there is a header with a row to match, so that waiting for more lines can stop. */
  boolean isConclusive(CsvOptions options) {
    return (options.locatesHeader() && !table.isEmpty())
        || fittingRows() >= 2
        || (table.size() >= 3 && commonWidth(table) == 1);
  }

  /**
   * Throws if the first row is probably not the only header, and gives a notice if that is merely
   * in doubt.
   */
  void requireClearHeader(Consumer<String> notices) {
    Row header = first();
    String fix = "; say which line has the column names with --header-line";
    for (String name : header.cells()) {
      if (CsvNumberParser.looksNumeric(name) && !name.matches("(19|20)\\d\\d")) {
        throw new InvalidInputException(
            header.line(),
            "this should be the header, but it holds the number %s%s, or give them with --columns"
                .formatted(name, fix));
      }
    }
    if (table.size() < 2) {
      return;
    }
    Row second = table.get(1);
    List<Row> rest = table.subList(2, table.size());
    long wider = rest.stream().filter(row -> row.width() > header.width()).count();
    if (second.width() <= header.width() && 2 * wider >= table.size()) {
      throw new InvalidInputException(
          header.line(), "the rows below have more cells than this header" + fix);
    }
    if (second.cells().stream().anyMatch(CsvNumberParser::looksNumeric)) {
      return;
    }
    long words = numericColumns(rest).filter(at -> !NO_NUMBER.contains(second.cell(at))).count();
    boolean followsGap = second.line() > header.line() + 1;
    if (words >= (followsGap ? 1 : 2)
        || numericColumns(rest).anyMatch(at -> second.cell(at).matches(UNIT))) {
      throw new InvalidInputException(
          second.line(),
          "this looks like a second header, or a row of units"
              + fix
              + " (--skip 1 then leaves out the row below it)");
    }
    boolean standsOut = followsGap && !rest.isEmpty() && rest.get(0).line() == second.line() + 1;
    if (standsOut || numericColumns(rest).findAny().isPresent()) {
      notices.accept(
          "line %d counts as a row, though it may be a header; see --header-line and --skip"
              .formatted(second.line()));
    }
  }

  /**
   * The header's index. Narrower rows before it count as a title if a gap follows them or they have
   * a single cell.
   */
  private static int header(List<Row> rows) {
    int width = commonWidth(rows);
    int header = 0;
    for (int at = 1; at < rows.size(); at++) {
      Row last = rows.get(at - 1);
      Row next = rows.get(at);
      if (last.width() >= width) {
        break;
      }
      boolean followsGap = next.line() > last.line() + 1;
      // One column, whose cells have a comma in them, looks much like a title above two.
      boolean isTitle =
          header == at - 1
              && last.width() == 1
              && (width > 2
                  || last.cells().size() > 1
                  || numericColumns(rows.subList(at + 1, rows.size())).findAny().isPresent());
      if (isTitle || (followsGap && next.width() > last.width())) {
        header = at;
      }
    }
    return header;
  }

  /** The most common width, and of several the largest. */
  private static int commonWidth(List<Row> rows) {
    return rows.stream()
        .collect(Collectors.groupingBy(Row::width, Collectors.counting()))
        .entrySet()
        .stream()
        .max(Map.Entry.<Integer, Long>comparingByValue().thenComparing(Map.Entry::getKey))
        .map(Map.Entry::getKey)
        .orElse(0);
  }

  private static IntStream numericColumns(List<Row> rows) {
    return IntStream.range(0, commonWidth(rows))
        .filter(at -> rows.stream().allMatch(row -> CsvNumberParser.looksNumeric(row.cell(at))));
  }
}
