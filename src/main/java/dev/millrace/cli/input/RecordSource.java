package dev.millrace.cli.input;

import dev.millrace.record.ProduceRecord;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The records of one input. Each is returned as soon as its last byte has arrived. */
public interface RecordSource {
  enum Format {
    LINES,
    JSONL,
    CSV,
    /** The same as CSV, but with tabs where the first lines leave the separator open. */
    TSV,
    RECORDS;

    /** The format that a file name's extension implies, if any. */
    public static @Nullable Format ofName(String name) {
      String unpacked = name.toLowerCase(Locale.ROOT).replaceFirst("\\.(gz|gzip)$", "");
      return switch (unpacked.substring(unpacked.lastIndexOf('.') + 1)) {
        case "jsonl", "ndjson", "json" -> JSONL;
        case "csv" -> CSV;
        case "tsv", "tab" -> TSV;
        default -> null;
      };
    }
  }

  /** A record, and the line that it starts on. */
  record InputRecord(long line, ProduceRecord record) {
    static InputRecord of(long line, byte @Nullable [] key, byte[] value) {
      return new InputRecord(line, new ProduceRecord(null, null, key, value, List.of()));
    }
  }

  /**
   * A null encoding is detected. With {@code keyIsJson}, a JSON field is the key as it is written.
   */
  record Options(
      Format format,
      @Nullable Charset encoding,
      @Nullable String keyField,
      boolean keyIsJson,
      CsvOptions csv) {}

  /**
   * Null at the end.
   *
   * @throws InvalidInputException where the input is wrong or unclear
   */
  @Nullable InputRecord next() throws IOException;

  /** Skips a record, and returns whether there was one. */
  default boolean skip() throws IOException {
    return next() != null;
  }

  /** A whole input, unpacked and decoded as records are. */
  static String readText(InputStream in, Consumer<String> notices) throws IOException {
    var text = new LookaheadReader(new InputDecoder(GzipInput.unpackIfGzip(in), null, notices));
    var all = new StringBuilder();
    while (text.peek(0) != LookaheadReader.END) {
      all.append(text.takeLine()).append('\n');
    }
    return all.toString();
  }

  /** {@code notices} receives a message for everything that was assumed or left out. */
  static RecordSource open(InputStream in, Options options, Consumer<String> notices)
      throws IOException {
    var text =
        new LookaheadReader(
            new InputDecoder(GzipInput.unpackIfGzip(in), options.encoding(), notices));
    return switch (options.format()) {
      case LINES -> new LineSource(text);
      case JSONL -> JsonSource.ofValues(text, options.keyField(), options.keyIsJson(), notices);
      case RECORDS -> JsonSource.ofRecords(text);
      case CSV, TSV ->
          new CsvSource(
              text, options.keyField(), options.csv(), options.format() == Format.TSV, notices);
    };
  }
}
