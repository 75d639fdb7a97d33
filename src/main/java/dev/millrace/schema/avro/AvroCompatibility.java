package dev.millrace.schema.avro;

import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.apache.avro.Schema;
import org.apache.avro.SchemaCompatibility;
import org.apache.avro.SchemaCompatibility.Incompatibility;
import org.apache.avro.SchemaCompatibility.SchemaIncompatibilityType;

/** Avro's rules for resolving a writer's schema against a reader's, with each field by its name. */
final class AvroCompatibility {
  private final Set<String> problems = new LinkedHashSet<>();

  /** By name. A record can hold itself. */
  private final Set<String> comparedRecords = new HashSet<>();

  private AvroCompatibility() {}

  static List<String> problems(Schema reader, Schema writer) {
    var check = new AvroCompatibility();
    check.compare(reader, writer, "");
    return List.copyOf(check.problems);
  }

  private void compare(Schema reader, Schema writer, String outerPath) {
    for (Incompatibility found :
        SchemaCompatibility.checkReaderWriterCompatibility(reader, writer)
            .getResult()
            .getIncompatibilities()) {
      String path = pathOf(reader, found.getLocation(), outerPath);
      int before = problems.size();
      if (found.getType() == SchemaIncompatibilityType.MISSING_UNION_BRANCH) {
        compareBranches(found.getReaderFragment(), found.getWriterFragment(), path);
      }
      if (problems.size() == before) {
        problems.add(
            (path.isEmpty() ? "the type " + reader.getName() : "the field " + path)
                + " "
                + reasonOf(found));
      }
    }
  }

  /** Avro says only that no branch fits, though the cause may be a field within one. */
  private void compareBranches(Schema union, Schema writer, String path) {
    for (Schema written : writer.isUnion() ? writer.getTypes() : List.of(writer)) {
      Integer index = union.getIndexNamed(written.getFullName());
      if (index != null
          && (written.getType() != Schema.Type.RECORD
              || comparedRecords.add(written.getFullName()))) {
        compare(union.getTypes().get(index), written, path);
      }
    }
  }

  private static String reasonOf(Incompatibility found) {
    Schema reader = found.getReaderFragment();
    Schema writer = found.getWriterFragment();
    return switch (found.getType()) {
      case READER_FIELD_MISSING_DEFAULT_VALUE -> "has no default, and the writer lacks it";
      case MISSING_ENUM_SYMBOLS -> "lacks the symbols " + found.getMessage() + ", and a default";
      case FIXED_SIZE_MISMATCH ->
          "has %d bytes, and the writer's %d"
              .formatted(reader.getFixedSize(), writer.getFixedSize());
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
  private static String pathOf(Schema reader, String location, String outerPath) {
    var path = new StringBuilder(outerPath);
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
    return path.toString();
  }
}
