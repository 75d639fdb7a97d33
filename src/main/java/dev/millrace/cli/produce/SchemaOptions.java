package dev.millrace.cli.produce;

import com.google.common.primitives.Ints;
import dev.millrace.cli.common.CommandException;
import dev.millrace.record.SchemaChoice;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say by which schemas {@code produce} has its input encoded. */
final class SchemaOptions {
  @Option(
      names = "--schema",
      paramLabel = "SUBJECT",
      description = "Encode JSON or CSV rows by this subject's latest schema, or by that of an id.")
  private @Nullable String schema;

  @Option(names = "--schema-version", paramLabel = "N", description = "In place of the latest.")
  private @Nullable Integer version;

  @Option(
      names = "--message",
      paramLabel = "NAME",
      description = "Which of a Protobuf schema's messages, if not the first.")
  private @Nullable String message;

  @Option(
      names = "--key-schema",
      paramLabel = "SUBJECT",
      description = "As --schema, for what --key-field gives.")
  private @Nullable String keySchema;

  @Option(names = "--key-schema-version", paramLabel = "N", description = "As --schema-version.")
  private @Nullable Integer keyVersion;

  @Option(names = "--key-message", paramLabel = "NAME", description = "As --message.")
  private @Nullable String keyMessage;

  @Nullable SchemaChoice forValues() {
    return choice("--", schema, version, message);
  }

  @Nullable SchemaChoice forKeys() {
    return choice("--key-", keySchema, keyVersion, keyMessage);
  }

  private static @Nullable SchemaChoice choice(
      String prefix, @Nullable String name, @Nullable Integer version, @Nullable String message) {
    if (name == null) {
      if (version != null || message != null) {
        throw CommandException.usage(
            "%1$sschema-version and %1$smessage need %1$sschema".formatted(prefix));
      }
      return null;
    }
    if (name.isEmpty() || (version != null && version < 1)) {
      throw CommandException.usage(
          prefix + "schema needs a subject or an id, and versions count from 1");
    }
    Integer id = version == null ? Ints.tryParse(name) : null;
    return new SchemaChoice(id, id == null ? name : null, version, message, null);
  }
}
