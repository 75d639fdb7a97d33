package dev.millrace.schema.protobuf;

import com.google.common.collect.Maps;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.Descriptors.OneofDescriptor;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Confluent's rules for which Protobuf schema may follow which. Fields are matched by number. */
final class ProtobufCompatibility {
  /** The types within each of these are encoded alike. */
  private static final List<Set<FieldDescriptor.Type>> ALIKE =
      List.of(
          Set.of(
              FieldDescriptor.Type.INT32,
              FieldDescriptor.Type.INT64,
              FieldDescriptor.Type.UINT32,
              FieldDescriptor.Type.UINT64,
              FieldDescriptor.Type.BOOL,
              FieldDescriptor.Type.ENUM),
          Set.of(FieldDescriptor.Type.SINT32, FieldDescriptor.Type.SINT64),
          Set.of(FieldDescriptor.Type.FIXED32, FieldDescriptor.Type.SFIXED32),
          Set.of(FieldDescriptor.Type.FIXED64, FieldDescriptor.Type.SFIXED64),
          Set.of(FieldDescriptor.Type.STRING, FieldDescriptor.Type.BYTES));

  private record Pair(Descriptor reader, Descriptor writer) {}

  private final Set<String> problems = new LinkedHashSet<>();
  private final Set<Pair> met = new HashSet<>();
  private final Deque<Pair> waiting = new ArrayDeque<>();

  private ProtobufCompatibility() {}

  static List<String> problems(FileDescriptor reader, FileDescriptor writer) {
    var check = new ProtobufCompatibility();
    if (!reader.getPackage().equals(writer.getPackage())) {
      check.problems.add(
          "the package is \"%s\", and the writer's \"%s\""
              .formatted(reader.getPackage(), writer.getPackage()));
    }
    check.match(reader.getMessageTypes(), writer.getMessageTypes());
    while (!check.waiting.isEmpty()) {
      Pair next = check.waiting.remove();
      check.compare(next.reader(), next.writer());
    }
    return List.copyOf(check.problems);
  }

  private void match(List<Descriptor> readers, List<Descriptor> writers) {
    Map<String, Descriptor> byName = Maps.uniqueIndex(readers, Descriptor::getName);
    for (Descriptor writer : writers) {
      if (writer.getOptions().getMapEntry()) {
        continue;
      }
      Descriptor reader = byName.get(writer.getName());
      if (reader == null) {
        problems.add("the message " + writer.getFullName() + " is missing, and the writer has it");
      } else {
        meet(reader, writer);
      }
    }
  }

  private void meet(Descriptor reader, Descriptor writer) {
    var pair = new Pair(reader, writer);
    if (met.add(pair)) {
      waiting.add(pair);
    }
  }

  private void compare(Descriptor reader, Descriptor writer) {
    for (FieldDescriptor field : reader.getFields()) {
      FieldDescriptor written = writer.findFieldByNumber(field.getNumber());
      if (written != null) {
        compare(field, written);
      } else if (field.isRequired()) {
        add(field, "is required, and the writer lacks it");
      }
    }
    Set<String> oneofs =
        reader.getRealOneofs().stream().map(OneofDescriptor::getName).collect(Collectors.toSet());
    for (FieldDescriptor written : writer.getFields()) {
      FieldDescriptor field = reader.findFieldByNumber(written.getNumber());
      String oneof = oneofOf(written);
      if (field == null && written.isRequired()) {
        add(written, "is missing, and the writer requires it");
      } else if (oneofs.contains(oneof) && (field == null || !oneofOf(field).equals(oneof))) {
        add(written, "is missing from the oneof " + oneof + ", where the writer has it");
      }
    }
    reader.getRealOneofs().forEach(oneof -> checkMoves(oneof, writer));
    match(reader.getNestedTypes(), writer.getNestedTypes());
  }

  /** A field may move into a oneof only if it is the one there that the writer knows. */
  private void checkMoves(OneofDescriptor oneof, Descriptor writer) {
    List<FieldDescriptor> known =
        oneof.getFields().stream()
            .filter(it -> writer.findFieldByNumber(it.getNumber()) != null)
            .toList();
    for (FieldDescriptor field : known) {
      if (known.size() > 1 && oneofOf(writer.findFieldByNumber(field.getNumber())).isEmpty()) {
        FieldDescriptor other = known.get(known.get(0).equals(field) ? 1 : 0);
        add(
            field,
            "is in the oneof %s with %s, and the writer can set both"
                .formatted(oneof.getName(), other.getName()));
      }
    }
  }

  private void compare(FieldDescriptor field, FieldDescriptor written) {
    String label = labelOf(field);
    String writtenLabel = labelOf(written);
    if (!canHold(field, written)) {
      add(
          field,
          "is %s, which cannot hold the writer's %s".formatted(typeOf(field), typeOf(written)));
    } else if (field.getLiteType().isPackable()
        && !label.isEmpty()
        && !writtenLabel.isEmpty()
        && !label.equals(writtenLabel)) {
      add(field, "is %s, and the writer's %s".formatted(label, writtenLabel));
    }
  }

  private boolean canHold(FieldDescriptor field, FieldDescriptor written) {
    if (field.isMapField() || written.isMapField()) {
      return field.isMapField()
          && written.isMapField()
          && canHold(partOf(field, 1), partOf(written, 1))
          && canHold(partOf(field, 2), partOf(written, 2));
    }
    if (field.getType() == FieldDescriptor.Type.MESSAGE
        && written.getType() == FieldDescriptor.Type.MESSAGE) {
      boolean isSame =
          localName(field.getMessageType()).equals(localName(written.getMessageType()));
      if (isSame) {
        meet(field.getMessageType(), written.getMessageType());
      }
      return isSame;
    }
    return field.getType() == written.getType()
        || ALIKE.stream()
            .anyMatch(
                types -> types.contains(field.getType()) && types.contains(written.getType()));
  }

  private void add(FieldDescriptor field, String reason) {
    problems.add(
        "the field " + field.getFullName() + " (number " + field.getNumber() + ") " + reason);
  }

  /** As it is written, so empty for a plain field of proto3 and within a oneof. */
  private static String labelOf(FieldDescriptor field) {
    if (field.isRepeated() || field.isRequired()) {
      return field.isRepeated() ? "repeated" : "required";
    }
    return field.hasPresence() && oneofOf(field).isEmpty() ? "optional" : "";
  }

  /** Empty if it is in none. */
  private static String oneofOf(FieldDescriptor field) {
    OneofDescriptor oneof = field.getRealContainingOneof();
    return oneof == null ? "" : oneof.getName();
  }

  private static String typeOf(FieldDescriptor field) {
    if (field.isMapField()) {
      return "map<" + typeOf(partOf(field, 1)) + ", " + typeOf(partOf(field, 2)) + ">";
    }
    String name = field.toProto().getTypeName();
    return name.isEmpty() ? Declarations.keywordOf(field.getType().toProto()) : name.substring(1);
  }

  private static FieldDescriptor partOf(FieldDescriptor map, int number) {
    return map.getMessageType().findFieldByNumber(number);
  }

  private static String localName(Descriptor message) {
    String inPackage = message.getFile().getPackage();
    return message.getFullName().substring(inPackage.isEmpty() ? 0 : inPackage.length() + 1);
  }
}
