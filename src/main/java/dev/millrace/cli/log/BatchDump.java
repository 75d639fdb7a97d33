package dev.millrace.cli.log;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Utf8;
import dev.millrace.json.JsonWriter;
import dev.millrace.json.RecordJson;
import dev.millrace.record.Batch;
import dev.millrace.record.RecordCursor;
import dev.millrace.record.TransactionMarker;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Formats every field of a batch and its records, with the same names in text and in JSON. */
record BatchDump(Path file, long position, Batch batch) {
  byte[] toJson() {
    var json = new JsonWriter(2 * batch.size()).beginObject().field("file", file.toString());
    fields()
        .forEach(
            (name, value) -> {
              if (value instanceof Number number) {
                json.field(name, number.longValue());
              } else if (value instanceof Boolean flag) {
                json.field(name, flag.booleanValue());
              } else {
                json.field(name, value.toString());
              }
            });
    json.name("records").beginArray();
    int partition = LogPaths.partitionOf(file);
    for (var cursor = new RecordCursor(batch); cursor.next(); ) {
      byte[] record = RecordJson.writeExactly(partition, cursor.offset(), cursor.message());
      json.embed(record, 0, record.length);
    }
    return json.endArray().endObject().toBytes();
  }

  void describe(Consumer<String> lines) {
    lines.accept(
        fields().entrySet().stream()
            .map(field -> field.getKey() + "=" + field.getValue())
            .collect(joining(" ", "batch ", "")));
    for (var cursor = new RecordCursor(batch); cursor.next(); ) {
      long timestamp = cursor.timestamp();
      lines.accept(
          "  offset=%d timestamp=%d time=%s size=%d key=%s headers=[%s] value=%s"
              .formatted(
                  cursor.offset(),
                  timestamp,
                  timestamp == Batch.NO_TIMESTAMP ? "none" : Instant.ofEpochMilli(timestamp),
                  cursor.size(),
                  show(cursor.key()),
                  cursor.headers().stream()
                      .map(each -> show(each.name().getBytes(UTF_8)) + ":" + show(each.value()))
                      .collect(joining(",")),
                  show(cursor.value())));
    }
  }

  private Map<String, Object> fields() {
    Map<String, Object> fields = new LinkedHashMap<>();
    fields.put("position", position);
    fields.put("size", batch.size());
    fields.put("baseOffset", batch.baseOffset());
    fields.put("lastOffset", batch.nextOffset() - 1);
    fields.put("count", batch.recordCount());
    fields.put("leaderEpoch", batch.leaderEpoch());
    fields.put("magic", batch.magic());
    fields.put("crc", Integer.toUnsignedLong(batch.storedChecksum()));
    fields.put("attributes", batch.attributes());
    fields.put("compression", batch.codec().name().toLowerCase(Locale.ROOT));
    fields.put("timestampType", batch.hasLogAppendTime() ? "LogAppendTime" : "CreateTime");
    fields.put("baseTimestamp", batch.baseTimestamp());
    fields.put("maxTimestamp", batch.maxTimestamp());
    fields.put("producerId", batch.producerId());
    fields.put("producerEpoch", batch.producerEpoch());
    fields.put("baseSequence", batch.baseSequence());
    fields.put("transactional", batch.isTransactional());
    fields.put("control", batch.isControl());
    if (batch.isControl() && batch.recordCount() > 0) {
      TransactionMarker marker = TransactionMarker.of(batch);
      fields.put("marker", marker.isCommit() ? "commit" : "abort");
      fields.put("coordinatorEpoch", marker.coordinatorEpoch());
      fields.put("decision", marker.decisionPosition());
    }
    return fields;
  }

  /** Text is in quotes, and other bytes are in hexadecimal. */
  private String show(byte @Nullable [] bytes) {
    if (bytes == null) {
      return "null";
    }
    return Utf8.isWellFormed(bytes) && !batch.isControl()
        ? '"' + new String(bytes, UTF_8) + '"'
        : "0x" + HexFormat.of().formatHex(bytes);
  }
}
