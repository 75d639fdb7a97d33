package dev.millrace.schema.avro;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.json.JsonFields;
import dev.millrace.json.JsonValue;
import dev.millrace.json.RecordJson;
import dev.millrace.schema.Scalars;
import dev.millrace.schema.UndecodableException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;

/** Builds the conversions of one schema. A union's value stands without its branch's name. */
final class AvroTypes {
  private record Field(Schema.Field declared, AvroType type) {}

  /** By name, since a record can hold itself. */
  private final Map<String, AvroType> records = new HashMap<>();

  AvroType of(Schema schema) {
    AvroType logical = LogicalTypes.of(schema);
    if (logical != null) {
      return logical;
    }
    return switch (schema.getType()) {
      case NULL -> new AvroType(in -> in.json.literal("null"), (value, out) -> requireNull(value));
      case BOOLEAN ->
          new AvroType(
              in -> in.json.literal(String.valueOf(readBoolean(in))),
              (value, out) -> out.binary.writeBoolean(value.bool()));
      case INT ->
          new AvroType(
              in -> in.json.number(in.binary.readInt()),
              (value, out) ->
                  out.binary.writeLong(
                      Scalars.integer(value, Integer.MIN_VALUE, Integer.MAX_VALUE)));
      case LONG ->
          new AvroType(
              in -> in.json.number(in.binary.readLong()),
              (value, out) ->
                  out.binary.writeLong(Scalars.integer(value, Long.MIN_VALUE, Long.MAX_VALUE)));
      case FLOAT ->
          new AvroType(
              in -> in.json.real(in.binary.readFloat()),
              (value, out) -> out.binary.writeFloat(Scalars.toFloat(value)));
      case DOUBLE ->
          new AvroType(
              in -> in.json.real(in.binary.readDouble()),
              (value, out) -> out.binary.writeDouble(Scalars.toDouble(value)));
      case STRING ->
          new AvroType(
              in -> in.json.string(in.readUtf8()),
              (value, out) -> out.binary.writeString(value.string()));
      case BYTES ->
          new AvroType(
              in -> in.json.string(Base64.getEncoder().encode(in.readBytes())),
              (value, out) -> out.binary.writeBytes(RecordJson.decodeBase64(value)));
      case FIXED -> fixed(schema.getFixedSize());
      case ENUM -> symbols(schema);
      case ARRAY -> array(of(schema.getElementType()));
      case MAP -> map(of(schema.getValueType()));
      case UNION -> union(schema);
      case RECORD -> record(schema);
    };
  }

  private static void requireNull(JsonValue value) {
    if (!value.isNull()) {
      throw value.refuse("must be null");
    }
  }

  /** Avro's decoder takes any other byte for false. */
  private static boolean readBoolean(AvroInput in) throws IOException, UndecodableException {
    byte given = in.readFixed(1)[0];
    if (given != 0 && given != 1) {
      throw new UndecodableException("a boolean is " + given);
    }
    return given == 1;
  }

  private static AvroType fixed(int size) {
    return new AvroType(
        in -> in.json.string(Base64.getEncoder().encode(in.readFixed(size))),
        (value, out) -> {
          byte[] bytes = RecordJson.decodeBase64(value);
          if (bytes.length != size) {
            throw value.refuse("must be %d bytes in base64, not %d".formatted(size, bytes.length));
          }
          out.binary.writeFixed(bytes);
        });
  }

  private static AvroType symbols(Schema schema) {
    List<String> symbols = schema.getEnumSymbols();
    String name = "the enum " + schema.getName();
    return new AvroType(
        in -> in.json.string(symbols.get(in.readIndex(symbols.size(), name))),
        (value, out) -> {
          if (!schema.hasEnumSymbol(value.string())) {
            throw value.refuse("must be one of " + JsonValue.quote(String.join(", ", symbols)));
          }
          out.binary.writeEnum(schema.getEnumOrdinal(value.string()));
        });
  }

  private static AvroType array(AvroType item) {
    return new AvroType(
        in -> {
          in.json.beginArray();
          for (long left = in.readBlockCount();
              left > 0;
              left = left > 1 ? left - 1 : in.readBlockCount()) {
            in.readMember(item);
          }
          in.json.endArray();
        },
        (value, out) -> {
          List<JsonValue> items = value.items();
          out.binary.setItemCount(items.size());
          for (JsonValue each : items) {
            item.writer().write(each, out);
          }
          out.binary.writeArrayEnd();
        });
  }

  private static AvroType map(AvroType item) {
    return new AvroType(
        in -> {
          in.json.beginObject();
          for (long left = in.readBlockCount();
              left > 0;
              left = left > 1 ? left - 1 : in.readBlockCount()) {
            in.json.name(new String(in.readUtf8(), UTF_8));
            in.readMember(item);
          }
          in.json.endObject();
        },
        (value, out) -> {
          Map<String, JsonValue> entries = value.fields().all();
          out.binary.setItemCount(entries.size());
          for (Map.Entry<String, JsonValue> entry : entries.entrySet()) {
            out.binary.writeString(entry.getKey());
            item.writer().write(entry.getValue(), out);
          }
          out.binary.writeMapEnd();
        });
  }

  private AvroType union(Schema schema) {
    List<AvroType> branches = schema.getTypes().stream().map(this::of).toList();
    var chooser = new BranchChooser(schema);
    return new AvroType(
        in -> branches.get(in.readIndex(branches.size(), "a union")).reader().read(in),
        (value, out) -> out.writeUnion(value, chooser.candidatesFor(value), branches));
  }

  private AvroType record(Schema schema) {
    AvroType known = records.get(schema.getFullName());
    if (known != null) {
      return known;
    }
    List<Field> fields = new ArrayList<>();
    String[] names = schema.getFields().stream().map(Schema.Field::name).toArray(String[]::new);
    var type =
        new AvroType(
            in -> {
              in.json.beginObject();
              for (Field field : fields) {
                in.json.name(field.declared().name());
                in.readMember(field.type());
              }
              in.json.endObject();
            },
            (value, out) -> {
              JsonFields given = value.fields().allow(names);
              for (Field field : fields) {
                writeField(field, given, out);
              }
            });
    records.put(schema.getFullName(), type);
    schema.getFields().forEach(field -> fields.add(new Field(field, of(field.schema()))));
    return type;
  }

  /** One that is left out gets its default, or else null if it can hold that. */
  private static void writeField(Field field, JsonFields given, AvroOutput out) throws IOException {
    Schema.Field declared = field.declared();
    JsonValue value = given.all().get(declared.name());
    if (value != null) {
      field.type().writer().write(value, out);
    } else if (declared.hasDefaultValue() || declared.schema().isNullable()) {
      Object fallback =
          declared.hasDefaultValue() ? GenericData.get().getDefaultValue(declared) : null;
      new GenericDatumWriter<>(declared.schema()).write(fallback, out.binary);
    } else {
      throw given.object().refuse("needs the field " + JsonValue.quote(declared.name()));
    }
  }
}
