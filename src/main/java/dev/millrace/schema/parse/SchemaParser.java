package dev.millrace.schema.parse;

import dev.millrace.schema.InvalidSchemaException;
import dev.millrace.schema.ParsedSchema;
import dev.millrace.schema.SchemaSource;
import dev.millrace.schema.SchemaText;
import dev.millrace.schema.avro.AvroSchema;
import dev.millrace.schema.jsonschema.JsonSchema;
import dev.millrace.schema.protobuf.ProtobufSchema;

/** Call it on a worker: the first schema of a format loads that format's library. */
public final class SchemaParser {
  private SchemaParser() {}

  /**
   * Parses the schema with all that it refers to.
   *
   * @param isNew whether to refuse mistakes that do not keep a schema from being used, which
   *     another registry may have let pass
   * @throws InvalidSchemaException with the reason
   */
  public static ParsedSchema parse(SchemaSource source, boolean isNew) {
    if (source.text().length() > SchemaText.MAX_LENGTH
        || source.length() > SchemaSource.MAX_LENGTH) {
      throw new InvalidSchemaException(
          "A schema may have %d characters, and %d with its references"
              .formatted(SchemaText.MAX_LENGTH, SchemaSource.MAX_LENGTH));
    }
    try {
      return switch (source.type()) {
        case AVRO -> AvroSchema.parse(source, isNew);
        case JSON -> JsonSchema.parse(source, isNew);
        case PROTOBUF -> ProtobufSchema.parse(source, isNew);
      };
    } catch (StackOverflowError tooDeep) {
      // The libraries follow named types by recursion, which no bound on the text's depth limits.
      throw new InvalidSchemaException("The schema's types are nested too deeply");
    }
  }
}
