package dev.millrace.testing;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.types.BoundField;
import org.apache.kafka.common.protocol.types.Schema;
import org.apache.kafka.common.protocol.types.Struct;
import org.apache.kafka.common.protocol.types.TaggedFields;
import org.apache.kafka.common.protocol.types.Type;

/**
 * Builds any Kafka request, at any version, from values for its fields' names. A list has one item.
 */
public final class AnyRequest {
  private AnyRequest() {}

  /** A field with no value is null where it can be, and else zero or "x". */
  public static ApiMessage of(ApiKeys key, short version, Map<String, Object> values) {
    var struct = (Struct) value("", key.messageType.requestSchemas()[version], values);
    ByteBuffer bytes = ByteBuffer.allocate(struct.sizeOf());
    struct.writeTo(bytes);
    ApiMessage request = key.messageType.newRequest();
    request.read(new ByteBufferAccessor(bytes.flip()), version);
    return request;
  }

  private static Object value(String name, Type type, Map<String, Object> values) {
    Object given = values.get(name);
    if (given == null && values.containsKey(name)) {
      return null;
    }
    if (type instanceof Schema schema) {
      var struct = new Struct(schema);
      for (BoundField field : schema.fields()) {
        struct.set(field, value(field.def.name, field.def.type, values));
      }
      return struct;
    }
    if (type.isArray()) {
      return given instanceof List<?> items
          ? items.toArray()
          : new Object[] {value(name, type.arrayElementType().orElseThrow(), values)};
    }
    if (type instanceof TaggedFields) {
      return new TreeMap<Integer, Object>();
    }
    int number = given instanceof Integer it ? it : 0;
    return switch (type.toString().replaceAll("COMPACT_|NULLABLE_", "")) {
      case "BOOLEAN" -> false;
      case "INT8" -> (Object) (byte) number;
      case "INT16" -> (Object) (short) number;
      case "INT32" -> (Object) number;
      case "INT64" -> (Object) (long) number;
      case "FLOAT64" -> (Object) (double) number;
      case "BYTES" -> ByteBuffer.allocate(32);
      case "RECORDS" -> Batches.wrap(Batches.of("x"));
      case "STRING" -> given != null || type.isNullable() ? given : "x";
      default -> given;
    };
  }
}
