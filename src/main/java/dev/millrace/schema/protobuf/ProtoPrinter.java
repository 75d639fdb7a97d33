package dev.millrace.schema.protobuf;

import com.fasterxml.jackson.core.io.NumberOutput;
import com.google.protobuf.DescriptorProtos.DescriptorProto;
import com.google.protobuf.DescriptorProtos.DescriptorProto.ExtensionRange;
import com.google.protobuf.DescriptorProtos.EnumDescriptorProto;
import com.google.protobuf.DescriptorProtos.EnumValueDescriptorProto;
import com.google.protobuf.DescriptorProtos.FieldDescriptorProto;
import com.google.protobuf.DescriptorProtos.FieldDescriptorProto.Label;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.DescriptorProtos.MethodDescriptorProto;
import com.google.protobuf.DescriptorProtos.OneofDescriptorProto;
import com.google.protobuf.DescriptorProtos.ServiceDescriptorProto;
import com.google.protobuf.Message;
import dev.millrace.schema.InvalidSchemaException;
import dev.millrace.schema.SchemaText;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Writes a file as .proto text. The registry stores it and gives equal texts one id, so its layout
 * must not change. Messages keep their order, since records name them by it.
 */
final class ProtoPrinter {
  private final ProtoFile file;
  private final boolean sorts;
  private final boolean isProto3;
  private final StringBuilder text = new StringBuilder();
  private String scope;
  private int depth;

  private ProtoPrinter(ProtoFile file, boolean sorts) {
    this.file = file;
    this.sorts = sorts;
    isProto3 = file.descriptor().toProto().getSyntax().equals("proto3");
    scope = file.descriptor().getPackage();
  }

  /** With {@code sorts}, whatever has an order that means nothing is sorted. */
  static String print(ProtoFile file, boolean sorts) {
    var printer = new ProtoPrinter(file, sorts);
    printer.file(file.descriptor().toProto());
    return printer.text.toString();
  }

  private void file(FileDescriptorProto proto) {
    line("syntax = \"" + (isProto3 ? "proto3" : "proto2") + "\";");
    if (!scope.isEmpty()) {
      line("package " + scope + ";");
    }
    Set<Integer> publicOnes = Set.copyOf(proto.getPublicDependencyList());
    Set<Integer> weakOnes = Set.copyOf(proto.getWeakDependencyList());
    Map<String, List<String>> imports = new TreeMap<>();
    for (int index = 0; index < proto.getDependencyCount(); index++) {
      String kind =
          publicOnes.contains(index) ? "public " : weakOnes.contains(index) ? "weak " : "";
      imports
          .computeIfAbsent(kind, unused -> new ArrayList<>())
          .add("import " + kind + ProtoOptions.quote(proto.getDependency(index)) + ";");
    }
    paragraph(
        imports.values().stream().flatMap(lines -> ordered(lines, line -> line).stream()).toList());
    paragraph(optionLines(proto.getOptions()));
    proto.getMessageTypeList().forEach(this::message);
    ordered(proto.getEnumTypeList(), EnumDescriptorProto::getName).forEach(this::choices);
    extensions(proto.getExtensionList());
    ordered(proto.getServiceList(), ServiceDescriptorProto::getName).forEach(this::service);
  }

  private void message(DescriptorProto message) {
    open("message " + message.getName());
    scope = Declarations.join(scope, message.getName());
    optionLines(message.getOptions()).forEach(this::line);
    ordered(message.getReservedRangeList(), DescriptorProto.ReservedRange::getStart)
        .forEach(
            it ->
                line(
                    "reserved "
                        + range(it.getStart(), it.getEnd() - 1, ProtoReader.MAX_FIELD_NUMBER)
                        + ";"));
    reservedNames(message.getReservedNameList());
    Map<String, DescriptorProto> maps = mapsOf(message);
    Map<Integer, List<FieldDescriptorProto>> oneofs = new LinkedHashMap<>();
    for (FieldDescriptorProto field :
        ordered(message.getFieldList(), FieldDescriptorProto::getNumber)) {
      DescriptorProto entry = maps.get(field.getName());
      if (entry != null) {
        field("map<" + typeOf(entry.getField(0)) + ", " + typeOf(entry.getField(1)) + ">", field);
      } else if (field.hasOneofIndex() && !field.getProto3Optional()) {
        oneofs.computeIfAbsent(field.getOneofIndex(), unused -> new ArrayList<>()).add(field);
      } else {
        field(labelOf(field) + typeOf(field), field);
      }
    }
    oneofs.forEach((index, fields) -> oneof(message.getOneofDecl(index), fields));
    for (ExtensionRange it : ordered(message.getExtensionRangeList(), ExtensionRange::getStart)) {
      String numbers = range(it.getStart(), it.getEnd() - 1, ProtoReader.MAX_FIELD_NUMBER);
      line("extensions " + numbers + inBrackets(file.options().print(it.getOptions())) + ";");
    }
    message
        .getNestedTypeList()
        .subList(0, message.getNestedTypeCount() - maps.size())
        .forEach(this::message);
    ordered(message.getEnumTypeList(), EnumDescriptorProto::getName).forEach(this::choices);
    extensions(message.getExtensionList());
    scope = Declarations.outerScope(scope);
    close();
  }

  /**
   * By field, the entries that can be written as maps. Those are the last of the nested messages:
   * to leave out an earlier one would give the messages after it other indexes.
   */
  private Map<String, DescriptorProto> mapsOf(DescriptorProto message) {
    Map<String, String> fieldsByEntry = new HashMap<>();
    for (FieldDescriptorProto field : message.getFieldList()) {
      String entry = Declarations.entryName(field.getName());
      if (field.getLabel() == Label.LABEL_REPEATED
          && field.getTypeName().equals("." + scope + "." + entry)) {
        fieldsByEntry.put(entry, field.getName());
      }
    }
    Map<String, DescriptorProto> maps = new HashMap<>();
    for (DescriptorProto nested : message.getNestedTypeList()) {
      String field = fieldsByEntry.get(nested.getName());
      if (field != null && nested.getOptions().getMapEntry()) {
        maps.put(field, nested);
      } else {
        maps.clear();
      }
    }
    return maps;
  }

  private void oneof(OneofDescriptorProto oneof, List<FieldDescriptorProto> fields) {
    open("oneof " + oneof.getName());
    optionLines(oneof.getOptions()).forEach(this::line);
    fields.forEach(field -> field(typeOf(field), field));
    close();
  }

  private void field(String type, FieldDescriptorProto field) {
    List<String> options = new ArrayList<>();
    if (field.hasDefaultValue()) {
      options.add("default = " + defaultOf(field));
    }
    if (!field.getJsonName().equals(Declarations.camelCase(field.getName()))) {
      options.add("json_name = " + ProtoOptions.quote(field.getJsonName()));
    }
    options.addAll(file.options().print(field.getOptions()));
    line(type + " " + field.getName() + " = " + field.getNumber() + inBrackets(options) + ";");
  }

  private static String defaultOf(FieldDescriptorProto field) {
    String given = field.getDefaultValue();
    return switch (field.getType()) {
      case TYPE_STRING -> ProtoOptions.quote(given);
      case TYPE_BYTES -> '"' + given + '"';
      case TYPE_FLOAT, TYPE_DOUBLE ->
          given.matches("-?inf|nan")
              ? given
              : NumberOutput.toString(Double.parseDouble(given), true);
      default -> given;
    };
  }

  private String labelOf(FieldDescriptorProto field) {
    return switch (field.getLabel()) {
      case LABEL_REPEATED -> "repeated ";
      case LABEL_REQUIRED -> "required ";
      case LABEL_OPTIONAL -> isProto3 && !field.getProto3Optional() ? "" : "optional ";
    };
  }

  private String typeOf(FieldDescriptorProto field) {
    return field.getTypeName().isEmpty()
        ? Declarations.keywordOf(field.getType())
        : shorten(field.getTypeName());
  }

  private void choices(EnumDescriptorProto choices) {
    open("enum " + choices.getName());
    optionLines(choices.getOptions()).forEach(this::line);
    ordered(choices.getReservedRangeList(), EnumDescriptorProto.EnumReservedRange::getStart)
        .forEach(
            it -> line("reserved " + range(it.getStart(), it.getEnd(), Integer.MAX_VALUE) + ";"));
    reservedNames(choices.getReservedNameList());
    // The first value is the default, and stays first.
    List<EnumValueDescriptorProto> values = new ArrayList<>(List.of(choices.getValue(0)));
    values.addAll(
        ordered(
            choices.getValueList().subList(1, choices.getValueCount()),
            EnumValueDescriptorProto::getNumber));
    values.forEach(
        it ->
            line(
                it.getName()
                    + " = "
                    + it.getNumber()
                    + inBrackets(file.options().print(it.getOptions()))
                    + ";"));
    close();
  }

  private void extensions(List<FieldDescriptorProto> all) {
    Map<String, List<FieldDescriptorProto>> byMessage =
        ordered(all, FieldDescriptorProto::getName).stream()
            .collect(
                Collectors.groupingBy(
                    FieldDescriptorProto::getExtendee, LinkedHashMap::new, Collectors.toList()));
    byMessage.forEach(
        (message, fields) -> {
          open("extend " + shorten(message));
          fields.forEach(field -> field(labelOf(field) + typeOf(field), field));
          close();
        });
  }

  private void service(ServiceDescriptorProto service) {
    open("service " + service.getName());
    scope = Declarations.join(scope, service.getName());
    optionLines(service.getOptions()).forEach(this::line);
    for (MethodDescriptorProto method :
        ordered(service.getMethodList(), MethodDescriptorProto::getName)) {
      String call =
          "rpc %s(%s) returns (%s)"
              .formatted(
                  method.getName(),
                  (method.getClientStreaming() ? "stream " : "") + shorten(method.getInputType()),
                  (method.getServerStreaming() ? "stream " : "") + shorten(method.getOutputType()));
      List<String> options = optionLines(method.getOptions());
      if (options.isEmpty()) {
        line(call + ";");
      } else {
        open(call);
        options.forEach(this::line);
        close();
      }
    }
    scope = Declarations.outerScope(scope);
    close();
  }

  private void reservedNames(List<String> names) {
    ordered(names, name -> name)
        .forEach(name -> line("reserved " + ProtoOptions.quote(name) + ";"));
  }

  private static String range(int first, int last, int max) {
    return first == last
        ? String.valueOf(first)
        : first + " to " + (last == max ? "max" : String.valueOf(last));
  }

  private List<String> optionLines(Message options) {
    return file.options().print(options).stream().map(option -> "option " + option + ";").toList();
  }

  private static String inBrackets(List<String> options) {
    return options.isEmpty() ? "" : " [" + String.join(", ", options) + "]";
  }

  private String shorten(String type) {
    return file.names().shorten(type, scope);
  }

  private <T, K extends Comparable<K>> List<T> ordered(List<T> items, Function<T, K> key) {
    return sorts ? items.stream().sorted(Comparator.comparing(key)).toList() : items;
  }

  private void paragraph(List<String> lines) {
    if (!lines.isEmpty()) {
      line("");
      lines.forEach(this::line);
    }
  }

  private void open(String heading) {
    if (depth == 0) {
      line("");
    }
    line(heading + " {");
    depth++;
  }

  private void close() {
    depth--;
    line("}");
  }

  private void line(String line) {
    text.append("  ".repeat(depth)).append(line).append('\n');
    if (text.length() > SchemaText.MAX_LENGTH) {
      throw new InvalidSchemaException(
          "As a .proto file it has more than " + SchemaText.MAX_LENGTH + " characters");
    }
  }
}
