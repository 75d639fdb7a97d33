package dev.millrace.web.socket;

import dev.millrace.json.JsonWriter;
import dev.millrace.stream.Rendering;

/**
 * A {@code records} message with at least one record. The records come last, so that messages which
 * differ only in their id end in the same bytes.
 */
record RecordsMessage(
    String id, int partition, long next, Rendering rendering, int first, int count) {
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

  /** Where the records begin in the rendering's JSON. */
  int bodyFrom() {
    return rendering.start(first);
  }

  int bodyBytes() {
    return rendering.end(first + count - 1) - bodyFrom();
  }

  boolean hasSameRecordsAs(RecordsMessage other) {
    return rendering == other.rendering && first == other.first && count == other.count;
  }
}
