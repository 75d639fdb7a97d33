package dev.millrace.cli.records;

import dev.millrace.cli.common.Output;
import dev.millrace.cli.common.Terminal;
import dev.millrace.cli.common.Text;
import dev.millrace.filter.Filter;
import dev.millrace.filter.Subject;
import dev.millrace.json.RecordJson;
import dev.millrace.record.Header;
import dev.millrace.record.Message;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** Prints the records that pass the filter, up to a number. */
final class Printer implements AutoCloseable {
  private final Terminal terminal;
  private final boolean json;
  private final @Nullable Filter filter;
  private final long most;
  private long printed;
  private long undecided;

  Printer(Output output, @Nullable Filter filter, long most) {
    terminal = output.terminal();
    json = output.isJson();
    this.filter = filter;
    this.most = most;
  }

  Terminal terminal() {
    return terminal;
  }

  long printed() {
    return printed;
  }

  boolean isFull() {
    return printed >= most;
  }

  void print(ConsumerRecord<byte[], byte[]> record) {
    List<Header> headers = new ArrayList<>();
    record.headers().forEach(header -> headers.add(new Header(header.key(), header.value())));
    var message = new Message(record.timestamp(), record.key(), record.value(), headers);
    Filter.Verdict verdict =
        filter == null
            ? Filter.Verdict.MATCH
            : filter.test(new Subject(record.partition(), record.offset(), message));
    if (verdict == Filter.Verdict.CANNOT_EVALUATE) {
      undecided++;
    } else if (verdict == Filter.Verdict.MATCH) {
      terminal.writeLine(
          json
              ? RecordJson.writeExactly(record.partition(), record.offset(), message)
              : record.value() == null ? new byte[0] : record.value());
      printed++;
    }
  }

  @Override
  public void close() {
    if (undecided > 0) {
      terminal.note(
          "The filter could not be evaluated on %s: a field is missing, or has another type."
              .formatted(Text.count(undecided, "record")));
    }
  }
}
