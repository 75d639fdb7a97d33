package dev.millrace.cli.consume;

import com.google.common.collect.Lists;
import dev.millrace.cli.common.OutputOptions;
import dev.millrace.cli.common.Terminal;
import dev.millrace.cli.common.TextFormat;
import dev.millrace.client.internal.view.ViewRecord;
import dev.millrace.filter.Filter;
import dev.millrace.filter.FilterInput;
import dev.millrace.json.RecordJson;
import dev.millrace.record.Header;
import dev.millrace.record.RecordContents;
import io.vertx.core.buffer.Buffer;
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
    if (json || filter != null) {
      for (var header : record.headers().toArray()) {
        headers.add(new Header(header.key(), header.value()));
      }
    }
    var message = new RecordContents(record.timestamp(), record.key(), record.value(), headers);
    Filter.Result result =
        filter == null
            ? Filter.Result.MATCH
            : filter.test(new FilterInput(record.partition(), record.offset(), message));
    if (result == Filter.Result.CANNOT_EVALUATE) {
      unevaluated++;
    } else if (result == Filter.Result.MATCH) {
      write(record.partition(), record.offset(), message);
    }
  }

  /** For a record that the broker has filtered. */
  void print(ViewRecord record) {
    long timestampMs = record.timestamp().toEpochMilli();
    byte[] key = record.keyBytes();
    if (record.isRetraction() && key != null) {
      printRetraction(record.partition(), record.offset(), timestampMs, key);
      return;
    }
    List<Header> headers =
        Lists.transform(record.headers(), each -> new Header(each.name(), bytes(each.value())));
    write(
        record.partition(),
        record.offset(),
        new RecordContents(timestampMs, key, record.valueBytes(), headers));
  }

  /** Without {@code --json} it is an empty line, as a tombstone is. */
  void printRetraction(int partition, long offset, long timestampMs, byte[] key) {
    var message = new RecordContents(timestampMs, key, null, List.of());
    terminal.writeLine(
        json ? RecordJson.writeRetraction(partition, offset, message, null) : new byte[0]);
    printed++;
  }

  void setUnevaluated(long count) {
    unevaluated = count;
  }

  private void write(int partition, long offset, RecordContents message) {
    byte[] value = message.value();
    terminal.writeLine(
        json
            ? RecordJson.writeExactly(partition, offset, message)
            : value == null ? new byte[0] : value);
    printed++;
  }

  private static byte @Nullable [] bytes(@Nullable Buffer buffer) {
    return buffer == null ? null : buffer.getBytes();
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
