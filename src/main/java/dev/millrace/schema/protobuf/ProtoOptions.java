package dev.millrace.schema.protobuf;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.DescriptorProtos.UninterpretedOption;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.ExtensionRegistry;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.MessageOrBuilder;
import com.google.protobuf.TextFormat;
import com.squareup.wire.schema.internal.parser.OptionElement;
import dev.millrace.schema.InvalidSchemaException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Converts one file's options between text and descriptor. Until it is resolved, an option is an
 * {@link UninterpretedOption} with its value's text. One that nothing defines stays so, since
 * Confluent's registry lets those pass.
 */
final class ProtoOptions {
  private static final String UNRESOLVED = "uninterpreted_option";
  private static final TextFormat.Printer PRINTER =
      TextFormat.printer().escapingNonAscii(false).emittingSingleLine(true);

  private final ExtensionRegistry extensions = ExtensionRegistry.newInstance();

  /** Takes the files whose extensions can be options. */
  ProtoOptions(List<FileDescriptor> files) {
    for (FileDescriptor file : files) {
      file.getExtensions().forEach(this::define);
      file.getMessageTypes().forEach(this::defineWithin);
    }
  }

  static boolean isOptions(MessageOrBuilder part) {
    return part.getDescriptorForType().findFieldByName(UNRESOLVED) != null;
  }

  /** Adds them, unresolved, to a declaration. */
  static void add(List<OptionElement> given, Message.Builder declaration) {
    for (OptionElement option : given) {
      Message.Builder options =
          declaration.getFieldBuilder(
              declaration.getDescriptorForType().findFieldByName("options"));
      UninterpretedOption.Builder unresolved = UninterpretedOption.newBuilder();
      Object value = option;
      while (value instanceof OptionElement step) {
        unresolved
            .addNameBuilder()
            .setNamePart(step.getName())
            .setIsExtension(step.isParenthesized());
        boolean isToken =
            step.getValue() instanceof String && step.getKind() != OptionElement.Kind.STRING;
        value =
            isToken
                ? new OptionElement.OptionPrimitive(step.getKind(), step.getValue())
                : step.getValue();
      }
      options.addRepeatedField(
          unresolvedIn(options), unresolved.setAggregateValue(textOf(value)).build());
    }
  }

  static void dropUnresolved(FileDescriptorProto.Builder file) {
    Declarations.visit(
        file,
        (part, scope) -> {
          if (isOptions(part)) {
            part.clearField(unresolvedIn(part));
          }
        });
  }

  static String quote(String text) {
    return quote(text.getBytes(UTF_8));
  }

  /** With {@code isStrict}, refuses a value that its option cannot have. */
  void resolve(FileDescriptorProto.Builder file, boolean isStrict) {
    Declarations.visit(
        file,
        (part, scope) -> {
          if (isOptions(part)) {
            List<UninterpretedOption> given = unresolvedOf(part);
            part.clearField(unresolvedIn(part));
            given.forEach(option -> resolve(option, part, scope, isStrict));
          }
        });
  }

  /**
   * Each as {@code name = value}, in order of number. Those that no import defines are left out.
   */
  List<String> print(Message options) {
    List<String> lines = new ArrayList<>();
    DynamicMessage.Builder known = DynamicMessage.newBuilder(options.getDescriptorForType());
    try {
      known.mergeFrom(options.toByteString(), extensions);
    } catch (InvalidProtocolBufferException wrong) {
      throw new InvalidSchemaException("An option does not fit its type: " + wrong.getMessage());
    }
    known
        .clearField(unresolvedIn(options))
        .buildPartial()
        .getAllFields()
        .forEach(
            (field, values) -> {
              String name = field.isExtension() ? "(" + field.getFullName() + ")" : field.getName();
              valuesOf(field, values)
                  .forEach(value -> lines.add(name + " = " + print(field, value)));
            });
    unresolvedOf(options)
        .forEach(option -> lines.add(nameOf(option) + " = " + option.getAggregateValue()));
    return lines;
  }

  private static String print(FieldDescriptor field, Object value) {
    if (value instanceof MessageOrBuilder message) {
      var text = new StringBuilder("{ ");
      message
          .getAllFields()
          .forEach(
              (inner, values) -> {
                String name =
                    inner.isExtension() ? "[" + inner.getFullName() + "]" : inner.getName();
                valuesOf(inner, values)
                    .forEach(each -> text.append(name + ": " + print(inner, each) + " "));
              });
      return text.append('}').toString();
    }
    var text = new StringBuilder();
    try {
      PRINTER.printFieldValue(field, value, text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text.toString();
  }

  /** A map's entries come in any order, so they are sorted by their keys. */
  private static List<?> valuesOf(FieldDescriptor field, Object values) {
    if (field.isMapField()) {
      FieldDescriptor key = field.getMessageType().findFieldByNumber(1);
      return ((List<?>) values)
          .stream()
              .sorted(Comparator.comparing(it -> ((MessageOrBuilder) it).getField(key).toString()))
              .toList();
    }
    return field.isRepeated() ? (List<?>) values : List.of(values);
  }

  private void resolve(
      UninterpretedOption option, Message.Builder options, String scope, boolean isStrict) {
    String text = inTextFormat(option, options.getDescriptorForType(), scope);
    if (text != null) {
      DynamicMessage.Builder parsed = DynamicMessage.newBuilder(options.getDescriptorForType());
      try {
        TextFormat.merge(text, extensions, parsed);
        options.mergeFrom(parsed.buildPartial().toByteString());
        return;
      } catch (TextFormat.ParseException | InvalidProtocolBufferException wrong) {
        if (isStrict) {
          throw new InvalidSchemaException(
              "The option %s is wrong: %s"
                  .formatted(
                      nameOf(option),
                      String.valueOf(wrong.getMessage()).replaceFirst("^\\d+:\\d+: ", "")));
        }
      }
    }
    options.addRepeatedField(unresolvedIn(options), option);
  }

  /** Null if a part of its name is not defined. */
  private @Nullable String inTextFormat(UninterpretedOption option, Descriptor type, String scope) {
    if (!option.getName(0).getIsExtension()
        && type.findFieldByName(option.getName(0).getNamePart()) == null) {
      return null;
    }
    List<String> names = new ArrayList<>();
    for (UninterpretedOption.NamePart part : option.getNameList()) {
      String name =
          part.getIsExtension() ? findExtension(part.getNamePart(), scope) : part.getNamePart();
      if (name == null) {
        return null;
      }
      names.add(name);
    }
    return String.join(" { ", names)
        + ": "
        + option.getAggregateValue()
        + " }".repeat(names.size() - 1);
  }

  private @Nullable String findExtension(String name, String scope) {
    for (String outer = name.startsWith(".") ? "" : scope;
        ;
        outer = Declarations.outerScope(outer)) {
      String fullName = name.startsWith(".") ? name.substring(1) : Declarations.join(outer, name);
      if (extensions.findImmutableExtensionByName(fullName) != null) {
        return "[" + fullName + "]";
      }
      if (outer.isEmpty()) {
        return null;
      }
    }
  }

  private void defineWithin(Descriptor message) {
    message.getExtensions().forEach(this::define);
    message.getNestedTypes().forEach(this::defineWithin);
  }

  private void define(FieldDescriptor extension) {
    if (extension.getJavaType() == FieldDescriptor.JavaType.MESSAGE) {
      extensions.add(extension, DynamicMessage.getDefaultInstance(extension.getMessageType()));
    } else {
      extensions.add(extension);
    }
  }

  private static String textOf(Object value) {
    if (value instanceof Map<?, ?> fields) {
      return fields.entrySet().stream()
          .map(field -> field.getKey() + ": " + textOf(field.getValue()) + " ")
          .collect(Collectors.joining("", "{ ", "}"));
    }
    if (value instanceof List<?> items) {
      return items.stream().map(ProtoOptions::textOf).collect(Collectors.joining(", ", "[", "]"));
    }
    return value instanceof OptionElement.OptionPrimitive token
        ? token.getValue().toString()
        : quote(value.toString().getBytes(ISO_8859_1));
  }

  private static String quote(byte[] bytes) {
    return '"' + TextFormat.escapeBytes(bytes) + '"';
  }

  private static String nameOf(UninterpretedOption option) {
    return option.getNameList().stream()
        .map(part -> part.getIsExtension() ? "(" + part.getNamePart() + ")" : part.getNamePart())
        .collect(Collectors.joining("."));
  }

  private static List<UninterpretedOption> unresolvedOf(MessageOrBuilder options) {
    return ((List<?>) options.getField(unresolvedIn(options)))
        .stream().map(UninterpretedOption.class::cast).toList();
  }

  private static FieldDescriptor unresolvedIn(MessageOrBuilder options) {
    return options.getDescriptorForType().findFieldByName(UNRESOLVED);
  }
}
