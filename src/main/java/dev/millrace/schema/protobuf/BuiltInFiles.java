package dev.millrace.schema.protobuf;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.AnyProto;
import com.google.protobuf.ApiProto;
import com.google.protobuf.DescriptorProtos;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.DurationProto;
import com.google.protobuf.EmptyProto;
import com.google.protobuf.FieldMaskProto;
import com.google.protobuf.SourceContextProto;
import com.google.protobuf.StructProto;
import com.google.protobuf.TimestampProto;
import com.google.protobuf.TypeProto;
import com.google.protobuf.WrappersProto;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The files that Confluent's clients import without registering them. */
final class BuiltInFiles {
  private static final Map<String, ProtoFile> COMPILED =
      Stream.of(
              AnyProto.getDescriptor(),
              ApiProto.getDescriptor(),
              DescriptorProtos.getDescriptor(),
              DurationProto.getDescriptor(),
              EmptyProto.getDescriptor(),
              FieldMaskProto.getDescriptor(),
              SourceContextProto.getDescriptor(),
              StructProto.getDescriptor(),
              TimestampProto.getDescriptor(),
              TypeProto.getDescriptor(),
              WrappersProto.getDescriptor())
          .collect(Collectors.toUnmodifiableMap(FileDescriptor::getName, ProtoFile::of));

  private static final Pattern RESOURCE =
      Pattern.compile("(google/type|confluent|confluent/type)/[a-z_]+\\.proto");
  private static final Map<String, ProtoFile> PARSED = new ConcurrentHashMap<>();

  private BuiltInFiles() {}

  /**
   * These stand before a reference of their name, since options must extend this very
   * descriptor.proto.
   */
  static @Nullable ProtoFile compiled(String name) {
    return COMPILED.get(name);
  }

  static @Nullable ProtoFile find(String name) {
    // Confluent's Python client has its decimal.proto in a folder of another name than the others.
    String resource = name.replace("confluent/types/", "confluent/type/");
    return RESOURCE.matcher(resource).matches()
        ? PARSED.computeIfAbsent(name, unused -> load(name, resource))
        : compiled(name);
  }

  static FileDescriptor require(String name) {
    return Objects.requireNonNull(find(name)).descriptor();
  }

  private static @Nullable ProtoFile load(String name, String resource) {
    try (InputStream text = BuiltInFiles.class.getResourceAsStream("/protobuf/" + resource)) {
      return text == null
          ? null
          : ProtoFile.parse(
              name,
              new String(text.readAllBytes(), UTF_8),
              BuiltInFiles::compiled,
              List.of(),
              true);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
