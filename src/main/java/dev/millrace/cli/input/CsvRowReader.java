package dev.millrace.cli.input;

import dev.millrace.cli.input.CsvOptions.Quoting;
import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.util.Iterator;
import java.util.List;
import org.apache.commons.csv.CSVException;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;
import org.jspecify.annotations.Nullable;

/** Splits text into rows of cells, by RFC 4180. */
final class CsvRowReader {
  record Row(long line, List<String> cells) {
    /** The number of cells up to the last that holds something. */
    int width() {
      int width = cells.size();
      while (width > 0 && cells.get(width - 1).isBlank()) {
        width--;
      }
      return width;
    }

    String cell(int column) {
      return column < cells.size() ? cells.get(column) : "";
    }
  }

  private final CSVParser parser;
  private final Iterator<CSVRecord> records;
  private final long firstLine;

  /** With {@code padded}, the spaces around a cell are not part of it. */
  CsvRowReader(Reader reader, long firstLine, char separator, Quoting quoting, boolean padded)
      throws IOException {
    this.firstLine = firstLine;
    parser =
        CSVFormat.RFC4180
            .builder()
            .setDelimiter(separator)
            .setQuote(quoting == Quoting.CSV ? Character.valueOf('"') : null)
            .setIgnoreSurroundingSpaces(padded)
            .get()
            .parse(reader);
    records = parser.iterator();
  }

  /** The line that the next row starts on. */
  long line() {
    return firstLine + parser.getCurrentLineNumber();
  }

  @Nullable Row next() throws IOException {
    long line = line();
    try {
      return records.hasNext() ? new Row(line, List.of(records.next().values())) : null;
    } catch (UncheckedIOException failure) {
      if (failure.getCause() instanceof CSVException) {
        throw new InvalidInputException(
            line,
            "a quoted cell is not closed just before a separator or a line's end;"
                + " a quote within a cell is written twice, or see --quoting");
      }
      throw new IOException(failure.getMessage(), failure);
    }
  }
}
