package dev.millrace.cli.consume;

import dev.millrace.cli.common.OutputOptions;
import dev.millrace.cli.common.Terminal;
import dev.millrace.cli.common.TextFormat;
import dev.millrace.filter.Filter;
import dev.millrace.filter.FilterInput;
import dev.millrace.json.RecordJson;
import dev.millrace.record.Header;
import dev.millrace.record.RecordContents;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** Prints the records that pass the filter, up to a limit. */
final class RecordPrinter implements AutoCloseable {
  private final Terminal terminal;
  private final boolean json;
  private final @Nullable Filter filter;
  private final long limit;
  private long printed;
  private long unevaluated;

  RecordPrinter(OutputOptions output, @Nullable Filter filter, long limit) {
    terminal = output.terminal();
    json = output.isJson();
    this.filter = filter;
    this.limit = limit;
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

  void print(ConsumerRecord<byte[], byte[]> record) {
    List<Header> headers = new ArrayList<>();
    record.headers().forEach(header -> headers.add(new Header(header.key(), header.value())));
    var message = new RecordContents(record.timestamp(), record.key(), record.value(), headers);
    Filter.Result result =
        filter == null
            ? Filter.Result.MATCH
            : filter.test(new FilterInput(record.partition(), record.offset(), message));
    if (result == Filter.Result.CANNOT_EVALUATE) {
      unevaluated++;
    } else if (result == Filter.Result.MATCH) {
      terminal.writeLine(
          json
              ? RecordJson.writeExactly(record.partition(), record.offset(), message)
              : record.value() == null ? new byte[0] : record.value());
      printed++;
    }
  }

  @Override
  public void close() {
    if (unevaluated > 0) {
      terminal.note(
          "The filter could not be evaluated on %s: a value has another type than it expects."
              .formatted(TextFormat.count(unevaluated, "record")));
    }
  }
}
