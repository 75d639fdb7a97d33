package dev.millrace.schema;

import dev.millrace.model.WireId;

/** A schema's format. The names are those of the registry's API, and are stored. */
public enum SchemaType {
  @WireId(0)
  AVRO,
  @WireId(1)
  JSON,
  @WireId(2)
  PROTOBUF
}
