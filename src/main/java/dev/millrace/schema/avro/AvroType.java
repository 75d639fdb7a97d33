package dev.millrace.schema.avro;

import dev.millrace.json.JsonValue;
import dev.millrace.schema.UndecodableException;
import java.io.IOException;

/** Converts the values of one Avro type, in both directions. */
record AvroType(Reader reader, Writer writer) {
  /** Reads one value, and adds it to the input's JSON. */
  interface Reader {
    void read(AvroInput in) throws IOException, UndecodableException;
  }

  /** Writes one value, or refuses it. */
  interface Writer {
    void write(JsonValue value, AvroOutput out) throws IOException;
  }
}
