package dev.millrace.cli.input;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.cli.input.CsvOptions.ColumnType;
import dev.millrace.cli.input.CsvRowReader.Row;
import dev.millrace.cli.input.RecordSource.InputRecord;
import dev.millrace.json.JsonValue;
import dev.millrace.json.JsonWriter;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A table's column names and types. Converts each row into a JSON object. */
final class CsvColumns {
  private final Row header;
  private final List<String> names;
  private final ColumnType[] types;
  private final int keyColumn;
  private final CsvNumberParser numbers;

  /**
   * How many cells the first row has. A trailing separator is harmless only if all rows have it.
   */
  private int firstRowCells = -1;

  CsvColumns(Row header, @Nullable String keyField, CsvOptions options, List<Row> sample) {
    this.header = header;
    names = header.cells().stream().map(String::strip).toList();
    Set<String> seen = new HashSet<>();
    for (String name : names) {
      if (!name.isEmpty() && !seen.add(name)) {
        throw new InvalidInputException(
            header.line(), "two columns are named " + JsonValue.quote(name) + renameHint());
      }
    }
    keyColumn = keyField == null ? -1 : find(keyField, "--key-field");
    types = new ColumnType[names.size()];
    Arrays.fill(types, ColumnType.TEXT);
    options.types().forEach((name, type) -> types[find(name, "--types")] = type);
    numbers = new CsvNumberParser(options.decimalMark());
    for (int column = 0; column < types.length; column++) {
      for (Row row : types[column] == ColumnType.NUMBER ? sample : List.<Row>of()) {
        numbers.learnFrom(row.cell(column));
      }
    }
  }

  InputRecord toRecord(Row row) {
    requireShape(row);
    var json = new JsonWriter().beginObject();
    for (int column = 0; column < names.size(); column++) {
      String name = names.get(column);
      String cell = row.cell(column);
      if (name.isEmpty()) {
        if (!cell.isBlank()) {
          throw new InvalidInputException(
              row.line(),
              "column %d holds %s, but has no name on line %d%s"
                  .formatted(column + 1, JsonValue.quote(cell), header.line(), renameHint()));
        }
      } else if (types[column] == ColumnType.TEXT) {
        json.field(name, cell);
      } else {
        byte[] value = typed(row, column).getBytes(UTF_8);
        json.name(name).embed(value, 0, value.length);
      }
    }
    String key = keyColumn < 0 ? "" : row.cell(keyColumn);
    return InputRecord.of(
        row.line(), key.isEmpty() ? null : key.getBytes(UTF_8), json.endObject().toBytes());
  }

  private void requireShape(Row row) {
    int cells = row.cells().size();
    firstRowCells = firstRowCells < 0 ? cells : firstRowCells;
    boolean tooMany = row.width() > names.size() || cells > Math.max(names.size(), firstRowCells);
    if (tooMany || cells < header.width()) {
      throw new InvalidInputException(
          row.line(),
          "the row has %d cell%s, but there are %d columns%s"
              .formatted(
                  cells,
                  cells == 1 ? "" : "s",
                  header.width(),
                  tooMany ? "; quote a cell that holds the separator, or see --header-line" : ""));
    }
  }

  private String typed(Row row, int column) {
    String cell = row.cell(column).strip();
    try {
      return cell.isEmpty()
          ? "null"
          : switch (types[column]) {
            case NUMBER -> numbers.toJson(cell);
            case BOOLEAN -> toBoolean(cell);
            case JSON, TEXT -> json(cell);
          };
    } catch (IllegalArgumentException invalid) {
      throw new InvalidInputException(
          row.line(),
          "%s in column %s %s"
              .formatted(JsonValue.quote(cell), names.get(column), invalid.getMessage()));
    }
  }

  private static String toBoolean(String cell) {
    return switch (cell.toLowerCase(Locale.ROOT)) {
      case "true", "t", "yes", "1" -> "true";
      case "false", "f", "no", "0" -> "false";
      default -> throw new IllegalArgumentException("is neither true nor false");
    };
  }

  private static String json(String cell) {
    if (!JsonValue.isValid(cell.getBytes(UTF_8))) {
      throw new IllegalArgumentException("is not valid JSON");
    }
    return cell;
  }

  /** Letter case matters only between columns that differ in nothing else. */
  private int find(String name, String option) {
    List<String> matches = names.stream().filter(name::equalsIgnoreCase).toList();
    int column = names.indexOf(matches.size() == 1 ? matches.get(0) : name);
    if (column < 0) {
      throw new InvalidInputException(
          header.line(),
          "there is no column %s for %s; the columns are %s"
              .formatted(JsonValue.quote(name), option, JsonValue.quote(String.join(", ", names))));
    }
    return column;
  }

  private String renameHint() {
    return "; mend the header, or replace it with --header-line %d --columns NAME,..."
        .formatted(header.line());
  }
}
