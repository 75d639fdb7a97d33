package dev.millrace.cli.input;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The user's CSV options. A null one is inferred from the first lines. With {@code columns} and no
 * {@code headerLine}, the table has no header.
 */
public record CsvOptions(
    Map<String, ColumnType> types,
    @Nullable Character separator,
    @Nullable Quoting quoting,
    @Nullable Integer headerLine,
    List<String> columns,
    @Nullable Character decimalMark) {

  public static final CsvOptions NONE = new CsvOptions(Map.of(), null, null, null, List.of(), null);

  public enum Quoting {
    /** Quotes enclose cells, by RFC 4180. */
    CSV,
    /** Quotes are text. */
    NONE
  }

  public enum ColumnType {
    TEXT,
    NUMBER,
    BOOLEAN,
    JSON
  }

  /** Whether the user has said where the header is, or that there is none. */
  boolean locatesHeader() {
    return headerLine != null || !columns.isEmpty();
  }
}
