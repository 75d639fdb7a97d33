package dev.millrace.cli.produce;

import dev.millrace.cli.common.CommandException;
import dev.millrace.cli.input.CsvOptions;
import dev.millrace.cli.input.RecordSource;
import dev.millrace.cli.input.RecordSource.Format;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say how {@code produce} reads its input. */
final class InputOptions {
  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      description = "lines, jsonl, csv, tsv or records. Default: by the file's name, else lines.")
  private @Nullable Format format;

  @Option(
      names = "--key-field",
      paramLabel = "NAME",
      description = "The JSON field or CSV column that gives each record its key.")
  private @Nullable String keyField;

  @Option(
      names = "--encoding",
      paramLabel = "NAME",
      description =
          "Such as windows-1250. Default: UTF-8, or else what the bytes suggest, with a notice.")
  private @Nullable String encoding;

  @Option(
      names = "--types",
      split = ",",
      paramLabel = "COLUMN=TYPE",
      description = "CSV: columns that are number, boolean or json. The others stay text.")
  private Map<String, CsvOptions.ColumnType> types = new LinkedHashMap<>();

  @Option(
      names = "--separator",
      paramLabel = "CHAR",
      description = "CSV: a character, or tab. Commas, semicolons, tabs and bars are recognised.")
  private @Nullable String separator;

  @Option(
      names = "--quoting",
      paramLabel = "KIND",
      description =
          "CSV: csv if quotes enclose cells, none if they are text. Tabs may have either.")
  private CsvOptions.@Nullable Quoting quoting;

  @Option(
      names = "--header-line",
      paramLabel = "N",
      description = "CSV: the line with the column names. All above it is left out.")
  private @Nullable Integer headerLine;

  @Option(
      names = "--columns",
      split = ",",
      paramLabel = "NAME",
      description = "CSV: names for a table with no header, or in place of --header-line's.")
  private List<String> columns = new ArrayList<>();

  @Option(
      names = "--decimal",
      paramLabel = "MARK",
      description = "CSV: whether . or , is the decimal mark, where numbers leave it open.")
  private @Nullable Character decimalMark;

  RecordSource.Options resolve(String fileName, SchemaOptions schemas) {
    boolean encodesKeys = schemas.forKeys() != null;
    boolean encodes = schemas.forValues() != null || encodesKeys;
    if (headerLine != null && headerLine < 1) {
      throw CommandException.usage("--header-line counts from 1");
    }
    if (decimalMark != null && decimalMark != '.' && decimalMark != ',') {
      throw CommandException.usage("--decimal takes . or ,");
    }
    var csv = new CsvOptions(types, separator(), quoting, headerLine, columns, decimalMark);
    Format chosen = format != null ? format : Format.ofName(fileName);
    if (chosen == null) {
      chosen = keyField == null && !encodes ? Format.LINES : Format.JSONL;
    }
    if (chosen != Format.CSV && chosen != Format.TSV && !csv.equals(CsvOptions.NONE)) {
      throw CommandException.usage(
          "--types, --separator, --quoting, --header-line, --columns and --decimal need --format csv");
    }
    if (keyField != null && (chosen == Format.LINES || chosen == Format.RECORDS)) {
      throw CommandException.usage("--key-field needs --format jsonl or csv");
    }
    if (encodes && (chosen == Format.LINES || chosen == Format.RECORDS)) {
      throw CommandException.usage(
          "--schema and --key-schema need --format jsonl or csv; whole records name their own");
    }
    if (encodesKeys && keyField == null) {
      throw CommandException.usage("--key-schema needs --key-field");
    }
    return new RecordSource.Options(chosen, charset(), keyField, encodesKeys, csv);
  }

  private @Nullable Character separator() {
    if (separator == null) {
      return null;
    }
    if (separator.equals("tab") || separator.equals("\\t")) {
      return '\t';
    }
    if (!separator.matches("[^\"\\r\\n]") || separator.length() > 1) {
      throw CommandException.usage("--separator takes one character other than a quote, or tab");
    }
    return separator.charAt(0);
  }

  private @Nullable Charset charset() {
    try {
      return encoding == null ? null : Charset.forName(encoding);
    } catch (IllegalArgumentException unknown) {
      throw CommandException.usage(
          "--encoding: '" + encoding + "' is unknown; names are like UTF-16LE or windows-1251");
    }
  }
}
