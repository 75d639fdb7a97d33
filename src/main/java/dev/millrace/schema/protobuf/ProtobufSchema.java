package dev.millrace.schema.protobuf;

import com.google.common.primitives.Bytes;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import dev.millrace.json.JsonValue;
import dev.millrace.schema.InvalidSchemaException;
import dev.millrace.schema.ParsedSchema;
import dev.millrace.schema.SchemaSource;
import dev.millrace.schema.SchemaType;
import dev.millrace.schema.UndecodableException;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A Protobuf schema. */
public final class ProtobufSchema implements ParsedSchema {
  /** What Confluent's clients call the file that is the schema itself. */
  private static final String FILE_NAME = "default";

  private final ProtoFile file;
  private final String canonicalText;
  private final MessageLayouts layouts = new MessageLayouts();

  private ProtobufSchema(ProtoFile file, String canonicalText) {
    this.file = file;
    this.canonicalText = canonicalText;
  }

  public static ParsedSchema parse(SchemaSource source, boolean isNew) {
    // Kafka Connect writes these options without the import.
    List<FileDescriptor> implied = List.of(BuiltInFiles.require("confluent/meta.proto"));
    Map<String, ProtoFile> referenced = new HashMap<>();
    ProtoFile.Imports imports =
        name -> referenced.containsKey(name) ? referenced.get(name) : BuiltInFiles.find(name);
    for (SchemaSource.Import each : source.imports()) {
      try {
        if (BuiltInFiles.compiled(each.name()) == null) {
          referenced.put(
              each.name(), ProtoFile.parse(each.name(), each.text(), imports, implied, false));
        }
      } catch (InvalidSchemaException wrong) {
        throw new InvalidSchemaException(
            "Its reference " + JsonValue.quote(each.name()) + " is wrong: " + wrong.getMessage());
      }
    }
    ProtoFile file = ProtoFile.parse(FILE_NAME, source.text(), imports, implied, isNew);
    String text = ProtoPrinter.print(file, false);
    if (!text.equals(source.text())) {
      // What is stored must be readable, and a descriptor can say things that text cannot.
      file = ProtoFile.parse(FILE_NAME, text, imports, implied, false);
      text = ProtoPrinter.print(file, false);
    }
    return new ProtobufSchema(file, text);
  }

  @Override
  public SchemaType type() {
    return SchemaType.PROTOBUF;
  }

  @Override
  public String canonicalText() {
    return canonicalText;
  }

  @Override
  public String normalizedText() {
    return ProtoPrinter.print(file, true);
  }

  @Override
  public String serializedText() {
    FileDescriptorProto.Builder descriptor = file.descriptor().toProto().toBuilder();
    ProtoOptions.dropUnresolved(descriptor);
    return Base64.getEncoder().encodeToString(descriptor.build().toByteArray());
  }

  @Override
  public List<String> problemsReading(ParsedSchema writer) {
    return ProtobufCompatibility.problems(
        file.descriptor(), ((ProtobufSchema) writer).file.descriptor());
  }

  @Override
  public Decoded decode(byte[] payload, int from) throws UndecodableException {
    var input = new ProtobufInput(payload, from, payload.length);
    Descriptor message = MessageIndexes.read(input, file.descriptor());
    return new Decoded(new ProtobufDecoder(input, layouts).decode(message), message.getFullName());
  }

  @Override
  public byte[] encode(JsonValue value, @Nullable String message) {
    Descriptor type = choose(value, message);
    return Bytes.concat(
        MessageIndexes.of(type), new ProtobufEncoder(layouts).encode(value, type).toByteArray());
  }

  /** The name may lack the package. */
  private Descriptor choose(JsonValue value, @Nullable String name) {
    List<Descriptor> all = withNested(file.descriptor().getMessageTypes()).toList();
    if (all.isEmpty()) {
      throw value.refuse("has a schema without any message");
    }
    if (name == null) {
      return all.get(0);
    }
    return Stream.of(name, file.descriptor().getPackage() + "." + name)
        .flatMap(wanted -> all.stream().filter(it -> it.getFullName().equals(wanted)))
        .findFirst()
        .orElseThrow(
            () ->
                value.refuse(
                    "cannot be the message %s; its schema has %s"
                        .formatted(
                            JsonValue.quote(name),
                            JsonValue.quote(
                                all.stream()
                                    .map(Descriptor::getFullName)
                                    .collect(Collectors.joining(", "))))));
  }

  private static Stream<Descriptor> withNested(List<Descriptor> messages) {
    return messages.stream()
        .filter(it -> !it.getOptions().getMapEntry())
        .flatMap(it -> Stream.concat(Stream.of(it), withNested(it.getNestedTypes())));
  }
}
