package dev.millrace.cli.consume;

import dev.millrace.cli.common.OutputOptions;
import dev.millrace.cli.common.ServerOptions;
import dev.millrace.cli.common.Terminal;
import dev.millrace.cli.common.TextFormat;
import dev.millrace.filter.Filter;
import dev.millrace.filter.FilterInput;
import dev.millrace.json.DecodedPayload;
import dev.millrace.json.RecordJson;
import dev.millrace.record.SchemaFraming;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Prints the records that pass the filter, up to a limit. */
final class RecordPrinter implements AutoCloseable {
  static final String RAW_HELP =
      "Print the bytes of records that have a schema, and not their JSON.";

  private static final int MAX_REASONS = 10;

  private final Terminal terminal;
  private final boolean json;
  private final boolean raw;
  private final @Nullable Filter filter;
  private final long limit;
  private final RemoteDecoder decoder;
  private long printed;
  private long unevaluated;
  private long undecoded;

  /** With {@code raw}, the filter still sees records decoded, as on the web. */
  record Options(String topic, boolean raw, boolean follow, long limit) {}

  RecordPrinter(
      OutputOptions output, ServerOptions server, @Nullable Filter filter, Options options) {
    terminal = output.terminal();
    json = output.isJson();
    raw = options.raw();
    this.filter = filter;
    limit = options.limit();
    decoder =
        new RemoteDecoder(
            server, options.topic(), output, json || filter != null, options.follow());
  }

  Terminal terminal() {
    return terminal;
  }

  long printed() {
    return printed;
  }

  boolean reachedLimit() {
    return printed >= limit;
  }

  void printAll(List<FetchedRecord> records) {
    printWhile(records, record -> true);
  }

  /** Calls {@code goesOn} after each record, printed or filtered out. False if it left any. */
  boolean printWhile(List<FetchedRecord> records, Predicate<FetchedRecord> goesOn) {
    int decodedEnd = raw && filter == null ? records.size() : 0;
    for (int at = 0; at < records.size(); at++) {
      if (reachedLimit()) {
        return false;
      }
      if (at == decodedEnd) {
        decodedEnd = decoder.decode(records, at);
      }
      print(records.get(at));
      if (!goesOn.test(records.get(at))) {
        return false;
      }
    }
    return true;
  }

  void setUnevaluated(long count) {
    unevaluated = count;
  }

  private void print(FetchedRecord record) {
    DecodedPayload key = decoder.find(record.contents().key());
    DecodedPayload value = decoder.find(record.contents().value());
    Filter.Result result =
        filter == null
            ? Filter.Result.MATCH
            : filter.test(
                new FilterInput(
                    record.partition(), record.offset(), record.contents(), key, value));
    if (result == Filter.Result.CANNOT_EVALUATE) {
      unevaluated++;
    } else if (result == Filter.Result.MATCH) {
      terminal.writeLine(
          json
              ? asJson(
                  record,
                  shown(key, record.contents().key()),
                  shown(value, record.contents().value()))
              : valueOf(record, raw ? null : value));
      printed++;
    }
  }

  private @Nullable DecodedPayload shown(
      @Nullable DecodedPayload decoded, byte @Nullable [] stored) {
    if (!raw) {
      return decoded;
    }
    return SchemaFraming.idOf(stored) == SchemaFraming.NO_ID ? null : DecodedPayload.LEFT_ENCODED;
  }

  private static byte[] asJson(
      FetchedRecord record, @Nullable DecodedPayload key, @Nullable DecodedPayload value) {
    return record.isRetraction()
        ? RecordJson.writeRetraction(record.partition(), record.offset(), record.contents(), key)
        : RecordJson.writeExactly(
            record.partition(), record.offset(), record.contents(), key, value);
  }

  /** Empty for a tombstone and a retraction. */
  private byte[] valueOf(FetchedRecord record, @Nullable DecodedPayload decoded) {
    if (decoded != null && decoded.json() != null) {
      return decoded.json();
    }
    if (decoded != null && decoded.error() != null && ++undecoded <= MAX_REASONS) {
      terminal.note(
          "Offset %d of partition %d is printed as it is stored: %s"
              .formatted(record.offset(), record.partition(), decoded.error()));
    }
    byte[] value = record.contents().value();
    return value == null ? new byte[0] : value;
  }

  @Override
  public void close() {
    decoder.close();
    if (undecoded > MAX_REASONS) {
      terminal.note(
          "In all, %s did not decode; --json gives each reason."
              .formatted(TextFormat.count(undecoded, "record")));
    }
    if (unevaluated > 0) {
      terminal.note(
          "The filter could not be evaluated on %s: a value has another type than it expects."
              .formatted(TextFormat.count(unevaluated, "record")));
    }
  }
}
