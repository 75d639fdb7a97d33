package dev.millrace.schema.protobuf;

import com.google.protobuf.DescriptorProtos.DescriptorProto;
import com.google.protobuf.DescriptorProtos.EnumDescriptorProto;
import com.google.protobuf.DescriptorProtos.FieldDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.DescriptorProtos.MethodDescriptorProto;
import com.google.protobuf.DescriptorProtos.ServiceDescriptorProto;
import dev.millrace.json.JsonValue;
import dev.millrace.schema.InvalidSchemaException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The types that one file can see, and what a name means in each of its scopes. */
final class TypeNames {
  /** What a full name stands for. A package, service or method can hide a type of its name. */
  enum Kind {
    MESSAGE,
    ENUM,
    OTHER
  }

  /** At the start of a type's name, these would be read as something else. */
  private static final Set<String> KEYWORDS =
      Set.of(
          "enum",
          "extend",
          "extensions",
          "group",
          "map",
          "message",
          "oneof",
          "option",
          "optional",
          "repeated",
          "required",
          "reserved",
          "stream");

  private final Map<String, Kind> own = new HashMap<>();
  private final List<TypeNames> imported;

  TypeNames(FileDescriptorProto.Builder file, List<TypeNames> imported) {
    this.imported = imported;
    Declarations.visit(
        file,
        (part, scope) -> {
          if (part instanceof DescriptorProto.Builder message) {
            own.put(Declarations.join(scope, message.getName()), Kind.MESSAGE);
          } else if (part instanceof EnumDescriptorProto.Builder choices) {
            own.put(Declarations.join(scope, choices.getName()), Kind.ENUM);
          } else if (part instanceof ServiceDescriptorProto.Builder service) {
            own.put(Declarations.join(scope, service.getName()), Kind.OTHER);
          } else if (part instanceof MethodDescriptorProto.Builder method) {
            own.put(Declarations.join(scope, method.getName()), Kind.OTHER);
          }
        });
    for (String name = file.getPackage(); !name.isEmpty(); name = Declarations.outerScope(name)) {
      own.put(name, Kind.OTHER);
    }
  }

  /** Gives each type that the file uses its full name, after a dot, as protoc does. */
  void qualify(FileDescriptorProto.Builder file) {
    Declarations.visit(
        file,
        (part, scope) -> {
          if (part instanceof FieldDescriptorProto.Builder field) {
            qualify(field, scope);
          } else if (part instanceof MethodDescriptorProto.Builder method) {
            String user = "method " + Declarations.join(scope, method.getName());
            method.setInputType(
                require(method.getInputType(), Declarations.outerScope(scope), user));
            method.setOutputType(
                require(method.getOutputType(), Declarations.outerScope(scope), user));
          }
        });
  }

  /** The shortest name that means the type in the scope. */
  String shorten(String qualified, String scope) {
    for (int dot = qualified.lastIndexOf('.');
        dot >= 0;
        dot = qualified.lastIndexOf('.', dot - 1)) {
      String name = qualified.substring(dot + 1);
      if (!KEYWORDS.contains(firstPart(name))
          && !ProtoReader.SCALARS.containsKey(name)
          && qualified.equals(resolve(name, scope, false))) {
        return name;
      }
    }
    return qualified;
  }

  private void qualify(FieldDescriptorProto.Builder field, String scope) {
    String user = "field " + Declarations.join(scope, field.getName());
    if (field.getType() == FieldDescriptorProto.Type.TYPE_GROUP) {
      throw ProtoReader.groupIn(scope);
    }
    if (!field.getExtendee().isEmpty()) {
      field.setExtendee(require(field.getExtendee(), scope, user));
    }
    if (!field.getTypeName().isEmpty()) {
      field.setTypeName(require(field.getTypeName(), scope, user));
      field.setType(
          kindOf(field.getTypeName().substring(1)) == Kind.ENUM
              ? FieldDescriptorProto.Type.TYPE_ENUM
              : FieldDescriptorProto.Type.TYPE_MESSAGE);
    }
    if (field.getJsonName().isEmpty()) {
      field.setJsonName(Declarations.camelCase(field.getName()));
    }
  }

  private String require(String name, String scope, String user) {
    String qualified = name.startsWith(".") ? name : resolve(name, scope, true);
    Kind kind = qualified == null ? null : kindOf(qualified.substring(1));
    if (qualified == null || kind == null || kind == Kind.OTHER) {
      throw new InvalidSchemaException(
          "The %s has the type %s, which is neither defined nor imported"
              .formatted(user, JsonValue.quote(name)));
    }
    return qualified;
  }

  /** The innermost scope that has the name's first part decides. */
  private @Nullable String resolve(String name, String scope, boolean wantsType) {
    String first = firstPart(name);
    for (String outer = scope; ; outer = Declarations.outerScope(outer)) {
      String prefix = outer.isEmpty() ? "" : outer + ".";
      Kind kind = kindOf(prefix + first);
      if (kind != null && !(wantsType && kind == Kind.OTHER && first.equals(name))) {
        return "." + prefix + name;
      }
      if (outer.isEmpty()) {
        return null;
      }
    }
  }

  private @Nullable Kind kindOf(String fullName) {
    Kind kind = own.get(fullName);
    for (int index = 0; kind == null && index < imported.size(); index++) {
      kind = imported.get(index).own.get(fullName);
    }
    return kind;
  }

  private static String firstPart(String name) {
    return name.split("\\.", 2)[0];
  }
}
