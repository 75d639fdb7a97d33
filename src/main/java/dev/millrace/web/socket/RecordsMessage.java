package dev.millrace.web.socket;

import dev.millrace.json.JsonWriter;
import dev.millrace.stream.render.RenderedRecords;

/**
 * A {@code records} message with at least one record. The records come last, so that messages which
 * differ only in their id end in the same bytes.
 */
record RecordsMessage(
    String id, int partition, long next, RenderedRecords rendered, int first, int count) {
  static final String SUFFIX = "]}";

  byte[] prefix() {
    return new JsonWriter()
        .beginObject()
        .field("op", "records")
        .field("id", id)
        .field("partition", partition)
        .field("next", next)
        .name("records")
        .beginArray()
        .toBytes();
  }

  /** Where the records begin in the rendered JSON. */
  int bodyFrom() {
    return rendered.start(first);
  }

  int bodyBytes() {
    return rendered.end(first + count - 1) - bodyFrom();
  }

  boolean hasSameRecordsAs(RecordsMessage other) {
    return rendered == other.rendered && first == other.first && count == other.count;
  }
}
