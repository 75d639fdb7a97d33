package dev.millrace.cli.consume;

import com.google.common.collect.Lists;
import dev.millrace.client.internal.view.ViewRecord;
import dev.millrace.record.Header;
import dev.millrace.record.RecordContents;
import io.vertx.core.buffer.Buffer;
import java.util.Arrays;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** A record to print, or a view's retraction of a key. */
record FetchedRecord(int partition, long offset, RecordContents contents, boolean isRetraction) {
  static FetchedRecord of(ConsumerRecord<byte[], byte[]> record) {
    var given = record.headers().toArray();
    List<Header> headers =
        given.length == 0
            ? List.of()
            : Lists.transform(Arrays.asList(given), each -> new Header(each.key(), each.value()));
    var contents = new RecordContents(record.timestamp(), record.key(), record.value(), headers);
    return new FetchedRecord(record.partition(), record.offset(), contents, false);
  }

  static FetchedRecord of(ViewRecord record) {
    List<Header> headers =
        Lists.transform(record.headers(), each -> new Header(each.name(), bytes(each.value())));
    var contents =
        new RecordContents(
            record.timestamp().toEpochMilli(), record.keyBytes(), record.valueBytes(), headers);
    return new FetchedRecord(
        record.partition(),
        record.offset(),
        contents,
        record.isRetraction() && record.keyBytes() != null);
  }

  private static byte @Nullable [] bytes(@Nullable Buffer buffer) {
    return buffer == null ? null : buffer.getBytes();
  }
}
