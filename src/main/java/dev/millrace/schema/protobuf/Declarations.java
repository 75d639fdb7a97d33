package dev.millrace.schema.protobuf;

import com.google.protobuf.DescriptorProtos.DescriptorProto;
import com.google.protobuf.DescriptorProtos.FieldDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.DescriptorProtos.ServiceDescriptorProto;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import dev.millrace.json.JsonValue;
import dev.millrace.schema.InvalidSchemaException;
import java.util.Locale;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Walks what a file's descriptor declares, and names it. */
final class Declarations {
  /** Each declaration repeats the names around it, so long ones would multiply a schema's size. */
  private static final int MAX_NAME_LENGTH = 500;

  private static final Pattern UNDERSCORES = Pattern.compile("_+(.?)");

  private Declarations() {}

  /** Gives each part of the file, outer ones first, with the full name of the scope around it. */
  static void visit(FileDescriptorProto.Builder file, BiConsumer<Message.Builder, String> visitor) {
    visit(file, join("", file.getPackage()), visitor);
  }

  static String join(String scope, String name) {
    if (scope.length() + name.length() >= MAX_NAME_LENGTH) {
      throw new InvalidSchemaException(
          "The full name of %s has more than %d characters"
              .formatted(JsonValue.quote(name), MAX_NAME_LENGTH));
    }
    return scope.isEmpty() ? name : scope + "." + name;
  }

  static String outerScope(String scope) {
    return scope.substring(0, Math.max(0, scope.lastIndexOf('.')));
  }

  /** A field's name in Protobuf's own JSON, unless the field gives another. */
  static String camelCase(String name) {
    return UNDERSCORES
        .matcher(name)
        .replaceAll(it -> Matcher.quoteReplacement(it.group(1).toUpperCase(Locale.ROOT)));
  }

  /** The name of the message that a map field stands for. */
  static String entryName(String field) {
    return camelCase("_" + field) + "Entry";
  }

  /** As a .proto file spells a scalar type. */
  static String keywordOf(FieldDescriptorProto.Type type) {
    return type.name().substring("TYPE_".length()).toLowerCase(Locale.ROOT);
  }

  private static void visit(
      Message.Builder part, String scope, BiConsumer<Message.Builder, String> visitor) {
    visitor.accept(part, scope);
    if (ProtoOptions.isOptions(part)) {
      return;
    }
    String inner = scope;
    if (part instanceof DescriptorProto.Builder message) {
      inner = join(scope, message.getName());
    } else if (part instanceof ServiceDescriptorProto.Builder service) {
      inner = join(scope, service.getName());
    }
    for (FieldDescriptor field : part.getDescriptorForType().getFields()) {
      if (field.getJavaType() != FieldDescriptor.JavaType.MESSAGE) {
        continue;
      }
      if (field.isRepeated()) {
        for (int index = 0; index < part.getRepeatedFieldCount(field); index++) {
          visit(part.getRepeatedFieldBuilder(field, index), inner, visitor);
        }
      } else if (part.hasField(field)) {
        visit(part.getFieldBuilder(field), inner, visitor);
      }
    }
  }
}
