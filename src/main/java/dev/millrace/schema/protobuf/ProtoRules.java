package dev.millrace.schema.protobuf;

import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import com.google.protobuf.DescriptorProtos.DescriptorProto;
import com.google.protobuf.DescriptorProtos.EnumDescriptorProto;
import com.google.protobuf.DescriptorProtos.EnumValueDescriptorProto;
import com.google.protobuf.DescriptorProtos.FieldDescriptorProto;
import com.google.protobuf.DescriptorProtos.FieldDescriptorProto.Label;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import dev.millrace.schema.InvalidSchemaException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The rules of the language that protobuf-java leaves to protoc. */
final class ProtoRules {
  private static final Range<Integer> INTERNAL_NUMBERS = Range.closed(19_000, 19_999);
  private static final Set<FieldDescriptorProto.Type> NOT_KEYS =
      Set.of(
          FieldDescriptorProto.Type.TYPE_DOUBLE,
          FieldDescriptorProto.Type.TYPE_FLOAT,
          FieldDescriptorProto.Type.TYPE_BYTES,
          FieldDescriptorProto.Type.TYPE_MESSAGE,
          FieldDescriptorProto.Type.TYPE_ENUM);

  private ProtoRules() {}

  /** Without {@code isStrict}, only those that decoding depends on. */
  static void check(FileDescriptorProto.Builder file, boolean isStrict) {
    boolean isProto3 = file.getSyntax().equals("proto3");
    Declarations.visit(
        file,
        (part, scope) -> {
          if (part instanceof DescriptorProto.Builder message) {
            String name = Declarations.join(scope, message.getName());
            checkUsable(message, name);
            if (isStrict) {
              checkFields(message, name, isProto3);
            }
          } else if (isStrict && part instanceof EnumDescriptorProto.Builder choices) {
            checkValues(choices, "enum " + Declarations.join(scope, choices.getName()), isProto3);
          }
        });
  }

  private static void checkUsable(DescriptorProto.Builder message, String name) {
    List<FieldDescriptorProto> fields = message.getFieldList();
    for (FieldDescriptorProto field : fields) {
      require(
          field.getNumber() <= ProtoReader.MAX_FIELD_NUMBER,
          "field " + name + "." + field.getName(),
          "has a number above " + ProtoReader.MAX_FIELD_NUMBER);
    }
    if (message.getOptions().getMapEntry()) {
      require(
          fields.stream().map(FieldDescriptorProto::getNumber).toList().equals(List.of(1, 2))
              && fields.stream()
                  .allMatch(it -> it.getLabel() == Label.LABEL_OPTIONAL && !it.hasOneofIndex())
              && !NOT_KEYS.contains(fields.get(0).getType()),
          "map entry " + name,
          "needs a key that is an integer, a bool or a string, and a value");
    }
  }

  private static void checkFields(DescriptorProto.Builder message, String name, boolean isProto3) {
    RangeSet<Integer> reserved = TreeRangeSet.create(List.of(INTERNAL_NUMBERS));
    message
        .getReservedRangeList()
        .forEach(it -> reserved.add(rangeOf(it.getStart(), it.getEnd() - 1, "message " + name)));
    Set<String> reservedNames = Set.copyOf(message.getReservedNameList());
    for (FieldDescriptorProto field : message.getFieldList()) {
      String what = "field " + name + "." + field.getName();
      require(
          !reserved.contains(field.getNumber()),
          what,
          "has the reserved number " + field.getNumber());
      require(!reservedNames.contains(field.getName()), what, "has a reserved name");
      require(
          !isProto3 || !field.hasDefaultValue(),
          what,
          "has a default, which proto3 does not allow");
    }
  }

  private static void checkValues(
      EnumDescriptorProto.Builder choices, String what, boolean isProto3) {
    require(
        !isProto3 || choices.getValue(0).getNumber() == 0,
        what,
        "must begin with the number 0 in proto3");
    RangeSet<Integer> reserved = TreeRangeSet.create();
    choices
        .getReservedRangeList()
        .forEach(it -> reserved.add(rangeOf(it.getStart(), it.getEnd(), what)));
    Set<String> reservedNames = Set.copyOf(choices.getReservedNameList());
    Set<Integer> numbers = new HashSet<>();
    for (EnumValueDescriptorProto value : choices.getValueList()) {
      require(
          !reserved.contains(value.getNumber()) && !reservedNames.contains(value.getName()),
          what,
          "has reserved the name or number of " + value.getName());
      require(
          numbers.add(value.getNumber()) || choices.getOptions().getAllowAlias(),
          what,
          "has the number " + value.getNumber() + " twice, without allow_alias");
    }
  }

  private static Range<Integer> rangeOf(int first, int last, String what) {
    require(first <= last, what, "reserves a range that ends before it begins");
    return Range.closed(first, last);
  }

  private static void require(boolean holds, String what, String otherwise) {
    if (!holds) {
      throw new InvalidSchemaException("The " + what + " " + otherwise);
    }
  }
}
