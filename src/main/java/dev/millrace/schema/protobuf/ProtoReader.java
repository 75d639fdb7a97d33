package dev.millrace.schema.protobuf;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.DescriptorProtos.DescriptorProto;
import com.google.protobuf.DescriptorProtos.EnumDescriptorProto;
import com.google.protobuf.DescriptorProtos.FieldDescriptorProto;
import com.google.protobuf.DescriptorProtos.FieldDescriptorProto.Label;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.DescriptorProtos.MethodDescriptorProto;
import com.google.protobuf.DescriptorProtos.ServiceDescriptorProto;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.TextFormat;
import com.squareup.wire.Syntax;
import com.squareup.wire.schema.Field;
import com.squareup.wire.schema.Location;
import com.squareup.wire.schema.internal.parser.EnumConstantElement;
import com.squareup.wire.schema.internal.parser.EnumElement;
import com.squareup.wire.schema.internal.parser.ExtendElement;
import com.squareup.wire.schema.internal.parser.ExtensionsElement;
import com.squareup.wire.schema.internal.parser.FieldElement;
import com.squareup.wire.schema.internal.parser.MessageElement;
import com.squareup.wire.schema.internal.parser.OneOfElement;
import com.squareup.wire.schema.internal.parser.ProtoFileElement;
import com.squareup.wire.schema.internal.parser.ProtoParser;
import com.squareup.wire.schema.internal.parser.ReservedElement;
import com.squareup.wire.schema.internal.parser.RpcElement;
import com.squareup.wire.schema.internal.parser.ServiceElement;
import com.squareup.wire.schema.internal.parser.TypeElement;
import dev.millrace.json.JsonValue;
import dev.millrace.schema.InvalidSchemaException;
import dev.millrace.schema.SchemaText;
import java.util.Base64;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import kotlin.ranges.IntRange;

/**
 * Turns a schema's text into a descriptor whose names and options are still as they were written.
 * The text is a .proto file, or a descriptor in base64.
 */
final class ProtoReader {
  static final int MAX_FIELD_NUMBER = (1 << 29) - 1;

  static final Map<String, FieldDescriptorProto.Type> SCALARS =
      EnumSet.complementOf(
              EnumSet.of(
                  FieldDescriptorProto.Type.TYPE_MESSAGE,
                  FieldDescriptorProto.Type.TYPE_ENUM,
                  FieldDescriptorProto.Type.TYPE_GROUP))
          .stream()
          .collect(Collectors.toUnmodifiableMap(Declarations::keywordOf, type -> type));

  private static final Pattern MAP = Pattern.compile("map<([^,]+), (.+)>");

  private final boolean isProto3;

  private ProtoReader(boolean isProto3) {
    this.isProto3 = isProto3;
  }

  static FileDescriptorProto.Builder read(String name, String text) {
    if (text.isBlank()) {
      throw new InvalidSchemaException("It is empty");
    }
    return (SchemaText.isSerialized(text) ? readDescriptor(text.strip()) : readText(name, text))
        .setName(name);
  }

  static InvalidSchemaException groupIn(String message) {
    return new InvalidSchemaException(
        "The message " + message + " has a group, and groups are not supported");
  }

  private static FileDescriptorProto.Builder readDescriptor(String base64) {
    FileDescriptorProto.Builder file;
    try {
      file = FileDescriptorProto.parseFrom(Base64.getDecoder().decode(base64)).toBuilder();
    } catch (InvalidProtocolBufferException | IllegalArgumentException wrong) {
      throw new InvalidSchemaException(
          "It is neither a .proto file nor a FileDescriptorProto in base64");
    }
    if (!Set.of("", "proto2", "proto3").contains(file.getSyntax())) {
      throw new InvalidSchemaException(
          "Its syntax is %s, and only proto2 and proto3 are supported"
              .formatted(JsonValue.quote(file.getSyntax())));
    }
    ProtoOptions.dropUnresolved(file.clearSourceCodeInfo());
    return file;
  }

  private static FileDescriptorProto.Builder readText(String name, String text) {
    TextBounds.check(text);
    // Strings in a .proto file are bytes. With a character for each byte, Wire's escapes are right.
    String bytes = new String(text.replaceFirst("^\uFEFF", "").getBytes(UTF_8), ISO_8859_1);
    ProtoFileElement file = ProtoParser.Companion.parse(Location.get(name), bytes + "\n");
    return new ProtoReader(file.getSyntax() == Syntax.PROTO_3).file(file);
  }

  private FileDescriptorProto.Builder file(ProtoFileElement given) {
    FileDescriptorProto.Builder file = FileDescriptorProto.newBuilder();
    if (isProto3) {
      file.setSyntax("proto3");
    }
    if (given.getPackageName() != null) {
      file.setPackage(given.getPackageName());
    }
    given.getImports().forEach(name -> file.addDependency(textOf(name)));
    given
        .getPublicImports()
        .forEach(
            name ->
                file.addPublicDependency(file.getDependencyCount()).addDependency(textOf(name)));
    given
        .getWeakImports()
        .forEach(
            name -> file.addWeakDependency(file.getDependencyCount()).addDependency(textOf(name)));
    addTypes(given.getTypes(), file::addMessageType, file::addEnumType);
    file.addAllExtension(extensions(given.getExtendDeclarations()));
    given.getServices().forEach(service -> addService(service, file.addServiceBuilder()));
    ProtoOptions.add(given.getOptions(), file);
    return file;
  }

  private void addTypes(
      List<TypeElement> types,
      Consumer<DescriptorProto> messages,
      Consumer<EnumDescriptorProto> enums) {
    for (TypeElement type : types) {
      if (type instanceof MessageElement message) {
        messages.accept(message(message));
      } else {
        enums.accept(choices((EnumElement) type));
      }
    }
  }

  private DescriptorProto message(MessageElement given) {
    if (!given.getGroups().isEmpty()
        || given.getOneOfs().stream().anyMatch(it -> !it.getGroups().isEmpty())) {
      throw groupIn(given.getName());
    }
    DescriptorProto.Builder message = DescriptorProto.newBuilder().setName(given.getName());
    // Maps' entries come after these, since Confluent leaves them out when it numbers a text's
    // messages.
    addTypes(given.getNestedTypes(), message::addNestedType, message::addEnumType);
    given.getFields().forEach(field -> message.addField(fieldOrMap(field, message)));
    for (OneOfElement oneof : given.getOneOfs()) {
      int index = message.getOneofDeclCount();
      oneof.getFields().forEach(field -> message.addField(field(field).setOneofIndex(index)));
      ProtoOptions.add(oneof.getOptions(), message.addOneofDeclBuilder().setName(oneof.getName()));
    }
    addOneofsOfOptionals(message);
    for (ReservedElement reserved : given.getReserveds()) {
      addRanges(
          reserved.getValues(),
          (first, last) -> message.addReservedRangeBuilder().setStart(first).setEnd(last + 1));
      message.addAllReservedName(namesIn(reserved));
    }
    for (ExtensionsElement ranges : given.getExtensions()) {
      addRanges(
          ranges.getValues(),
          (first, last) ->
              ProtoOptions.add(
                  ranges.getOptions(),
                  message.addExtensionRangeBuilder().setStart(first).setEnd(last + 1)));
    }
    message.addAllExtension(extensions(given.getExtendDeclarations()));
    ProtoOptions.add(given.getOptions(), message);
    return message.build();
  }

  /** A descriptor has a oneof around each of proto3's optional fields. */
  private static void addOneofsOfOptionals(DescriptorProto.Builder message) {
    Set<String> taken = new HashSet<>();
    message.getFieldList().forEach(field -> taken.add(field.getName()));
    message.getOneofDeclList().forEach(oneof -> taken.add(oneof.getName()));
    for (FieldDescriptorProto.Builder field : message.getFieldBuilderList()) {
      if (field.getProto3Optional()) {
        String name = field.getName().startsWith("_") ? field.getName() : "_" + field.getName();
        while (!taken.add(name)) {
          name = "X" + name;
        }
        field.setOneofIndex(message.getOneofDeclCount());
        message.addOneofDeclBuilder().setName(name);
      }
    }
  }

  private FieldDescriptorProto.Builder fieldOrMap(
      FieldElement given, DescriptorProto.Builder message) {
    Matcher map = MAP.matcher(given.getType());
    if (!map.matches()) {
      return field(given);
    }
    DescriptorProto.Builder entry =
        message.addNestedTypeBuilder().setName(Declarations.entryName(given.getName()));
    entry.addField(field(map.group(1), "key", 1)).addField(field(map.group(2), "value", 2));
    entry.getOptionsBuilder().setMapEntry(true);
    return field(given).setLabel(Label.LABEL_REPEATED).setTypeName(entry.getName());
  }

  private FieldDescriptorProto.Builder field(FieldElement given) {
    FieldDescriptorProto.Builder field = field(given.getType(), given.getName(), given.getTag());
    if (given.getLabel() == Field.Label.REPEATED) {
      field.setLabel(Label.LABEL_REPEATED);
    } else if (given.getLabel() == Field.Label.REQUIRED) {
      field.setLabel(Label.LABEL_REQUIRED);
    } else if (given.getLabel() == Field.Label.OPTIONAL && isProto3) {
      field.setProto3Optional(true);
    }
    String fallback = given.getDefaultValue();
    if (fallback != null) {
      field.setDefaultValue(
          field.getType() == FieldDescriptorProto.Type.TYPE_BYTES
              ? TextFormat.escapeBytes(fallback.getBytes(ISO_8859_1))
              : textOf(fallback));
    }
    if (given.getJsonName() != null) {
      field.setJsonName(textOf(given.getJsonName()));
    }
    ProtoOptions.add(given.getOptions(), field);
    return field;
  }

  private static FieldDescriptorProto.Builder field(String type, String name, int number) {
    FieldDescriptorProto.Builder field =
        FieldDescriptorProto.newBuilder()
            .setName(name)
            .setNumber(number)
            .setLabel(Label.LABEL_OPTIONAL);
    FieldDescriptorProto.Type scalar = SCALARS.get(type);
    return scalar == null ? field.setTypeName(type) : field.setType(scalar);
  }

  private List<FieldDescriptorProto> extensions(List<ExtendElement> blocks) {
    return blocks.stream()
        .flatMap(
            block ->
                block.getFields().stream()
                    .map(it -> field(it).setExtendee(block.getName()).build()))
        .toList();
  }

  private static EnumDescriptorProto choices(EnumElement given) {
    EnumDescriptorProto.Builder choices = EnumDescriptorProto.newBuilder().setName(given.getName());
    for (EnumConstantElement value : given.getConstants()) {
      ProtoOptions.add(
          value.getOptions(),
          choices.addValueBuilder().setName(value.getName()).setNumber(value.getTag()));
    }
    for (ReservedElement reserved : given.getReserveds()) {
      // Wire takes "max" for the highest field number here too.
      addRanges(
          reserved.getValues(),
          (first, last) ->
              choices
                  .addReservedRangeBuilder()
                  .setStart(first)
                  .setEnd(last == MAX_FIELD_NUMBER ? Integer.MAX_VALUE : last));
      choices.addAllReservedName(namesIn(reserved));
    }
    ProtoOptions.add(given.getOptions(), choices);
    return choices.build();
  }

  private static void addService(ServiceElement given, ServiceDescriptorProto.Builder service) {
    ProtoOptions.add(given.getOptions(), service.setName(given.getName()));
    for (RpcElement call : given.getRpcs()) {
      MethodDescriptorProto.Builder method = service.addMethodBuilder().setName(call.getName());
      method.setInputType(call.getRequestType()).setOutputType(call.getResponseType());
      if (call.getRequestStreaming()) {
        method.setClientStreaming(true);
      }
      if (call.getResponseStreaming()) {
        method.setServerStreaming(true);
      }
      ProtoOptions.add(call.getOptions(), method);
    }
  }

  private static void addRanges(List<Object> values, BiConsumer<Integer, Integer> add) {
    for (Object value : values) {
      if (value instanceof IntRange range) {
        add.accept(range.getFirst(), range.getLast());
      } else if (value instanceof Integer number) {
        add.accept(number, number);
      }
    }
  }

  private static List<String> namesIn(ReservedElement reserved) {
    return reserved.getValues().stream()
        .filter(String.class::isInstance)
        .map(it -> textOf((String) it))
        .toList();
  }

  private static String textOf(String bytes) {
    return new String(bytes.getBytes(ISO_8859_1), UTF_8);
  }
}
