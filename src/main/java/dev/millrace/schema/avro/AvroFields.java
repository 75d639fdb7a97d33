package dev.millrace.schema.avro;

import dev.millrace.schema.ParsedSchema;
import dev.millrace.schema.UndecodableException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Finds a record's fields in one pass that writes nothing, and decodes those that are asked for.
 */
final class AvroFields {
  private final String[] names;
  private final AvroType[] types;
  private final Map<String, Integer> indexes = new HashMap<>();

  AvroFields(List<Schema.Field> fields, AvroTypes known) {
    names = fields.stream().map(Schema.Field::name).toArray(String[]::new);
    types = fields.stream().map(field -> known.of(field.schema())).toArray(AvroType[]::new);
    fields.forEach(field -> indexes.put(field.name(), field.pos()));
  }

  /** Null unless the payload is sure to decode. */
  ParsedSchema.@Nullable Fields find(byte[] payload, int from) {
    int[] starts = new int[names.length + 1];
    starts[names.length] = payload.length;
    try {
      AvroInput.check(
          payload,
          from,
          in -> {
            in.json.beginObject();
            for (int i = 0; i < names.length; i++) {
              starts[i] = payload.length - in.remaining();
              in.json.name(names[i]);
              in.readMember(types[i]);
            }
            in.json.endObject();
          });
    } catch (UndecodableException wrongOrLarge) {
      return null;
    }
    return name -> {
      Integer index = indexes.get(name);
      try {
        return index == null
            ? null
            : AvroInput.decode(payload, starts[index], starts[index + 1], types[index]);
      } catch (UndecodableException impossible) {
        throw new IllegalStateException("A field that was checked does not decode", impossible);
      }
    };
  }
}
