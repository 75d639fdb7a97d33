package dev.millrace.schema.avro;

import java.util.Iterator;
import java.util.List;
import org.apache.avro.Schema;
import org.apache.avro.SchemaCompatibility;
import org.apache.avro.SchemaCompatibility.Incompatibility;

/** Avro's rules for resolving a writer's schema against a reader's, with each field by its name. */
final class AvroCompatibility {
  private AvroCompatibility() {}

  static List<String> problems(Schema reader, Schema writer) {
    return SchemaCompatibility.checkReaderWriterCompatibility(reader, writer)
        .getResult()
        .getIncompatibilities()
        .stream()
        .map(found -> placeOf(reader, found.getLocation()) + " " + reasonOf(found))
        .distinct()
        .toList();
  }

  private static String reasonOf(Incompatibility found) {
    Schema reader = found.getReaderFragment();
    Schema writer = found.getWriterFragment();
    return switch (found.getType()) {
      case READER_FIELD_MISSING_DEFAULT_VALUE -> "has no default, and the writer lacks it";
      case MISSING_ENUM_SYMBOLS -> "lacks the symbols " + found.getMessage() + ", and a default";
      case FIXED_SIZE_MISMATCH ->
          "has %d bytes, and the writer's %d".formatted(reader.getFixedSize(), writer.getFixedSize());
      case NAME_MISMATCH ->
          "is named %s, and the writer's %s".formatted(reader.getFullName(), writer.getFullName());
      case TYPE_MISMATCH, MISSING_UNION_BRANCH ->
          "is %s, which cannot hold the writer's %s".formatted(nameOf(reader), nameOf(writer));
    };
  }

  private static String nameOf(Schema type) {
    return type.isUnion()
        ? String.join(" or ", type.getTypes().stream().map(Schema::getName).toList())
        : type.getName();
  }

  /** Avro's location is a JSON pointer into the reader's schema, with fields by their index. */
  private static String placeOf(Schema reader, String location) {
    var path = new StringBuilder();
    Schema at = reader;
    Iterator<String> steps = List.of(location.split("/", -1)).iterator();
    while (steps.hasNext()) {
      String step = steps.next();
      if (at.getType() == Schema.Type.RECORD && step.equals("fields")) {
        Schema.Field field = at.getFields().get(Integer.parseInt(steps.next()));
        path.append(path.isEmpty() ? "" : ".").append(field.name());
        at = field.schema();
      } else if (at.getType() == Schema.Type.ARRAY && step.equals("items")) {
        path.append("[]");
        at = at.getElementType();
      } else if (at.getType() == Schema.Type.MAP && step.equals("values")) {
        path.append("[]");
        at = at.getValueType();
      }
    }
    return path.isEmpty() ? "the type " + reader.getName() : "the field " + path;
  }
}
