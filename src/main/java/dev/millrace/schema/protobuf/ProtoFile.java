package dev.millrace.schema.protobuf;

import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.Descriptors.DescriptorValidationException;
import com.google.protobuf.Descriptors.FileDescriptor;
import dev.millrace.json.JsonValue;
import dev.millrace.schema.InvalidSchemaException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A file whose names and options are resolved against its imports.
 *
 * @param exported the files that it imports publicly, directly or not
 */
record ProtoFile(
    FileDescriptor descriptor, TypeNames names, ProtoOptions options, List<ProtoFile> exported) {
  /** Finds an import by its name. */
  interface Imports {
    @Nullable ProtoFile find(String name);
  }

  /** One that protobuf-java has compiled. They import nothing publicly. */
  static ProtoFile of(FileDescriptor descriptor) {
    var names = new TypeNames(descriptor.toProto().toBuilder(), List.of());
    return new ProtoFile(descriptor, names, new ProtoOptions(List.of()), List.of());
  }

  /**
   * Parses a file.
   *
   * @param implied files whose options it may use without importing them
   * @param isStrict whether to refuse mistakes that do not keep it from being used
   */
  static ProtoFile parse(
      String name, String text, Imports imports, List<FileDescriptor> implied, boolean isStrict) {
    try {
      return link(ProtoReader.read(name, text), imports, implied, isStrict);
    } catch (DescriptorValidationException | RuntimeException wrong) {
      // Neither library keeps to one kind of exception for a file that is wrong.
      throw new InvalidSchemaException(
          Objects.requireNonNullElse(wrong.getMessage(), "It is malformed"));
    }
  }

  private static ProtoFile link(
      FileDescriptorProto.Builder file,
      Imports imports,
      List<FileDescriptor> implied,
      boolean isStrict)
      throws DescriptorValidationException {
    List<ProtoFile> direct =
        file.getDependencyList().stream().map(name -> require(name, imports)).toList();
    List<ProtoFile> visible = withExported(direct.stream());
    var names = new TypeNames(file, visible.stream().map(ProtoFile::names).toList());
    names.qualify(file);
    FileDescriptor[] dependencies =
        direct.stream().map(ProtoFile::descriptor).toArray(FileDescriptor[]::new);
    // A file can use the options that it defines, so it is built once without them.
    List<FileDescriptor> definers = new ArrayList<>(implied);
    visible.forEach(each -> definers.add(each.descriptor()));
    definers.add(FileDescriptor.buildFrom(file.build(), dependencies));
    var options = new ProtoOptions(definers);
    options.resolve(file, isStrict);
    ProtoRules.check(file, isStrict);
    return new ProtoFile(
        FileDescriptor.buildFrom(file.build(), dependencies),
        names,
        options,
        withExported(file.getPublicDependencyList().stream().map(direct::get)));
  }

  private static ProtoFile require(String name, Imports imports) {
    ProtoFile found = imports.find(name);
    if (found == null) {
      throw new InvalidSchemaException(
          "It imports " + JsonValue.quote(name) + ", but has no reference of that name");
    }
    return found;
  }

  private static List<ProtoFile> withExported(Stream<ProtoFile> files) {
    Map<FileDescriptor, ProtoFile> all = new LinkedHashMap<>();
    files
        .flatMap(file -> Stream.concat(Stream.of(file), file.exported().stream()))
        .forEach(file -> all.put(file.descriptor(), file));
    return List.copyOf(all.values());
  }
}
