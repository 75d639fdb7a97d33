package dev.millrace.cli.schema;

import dev.millrace.cli.common.CommandException;
import dev.millrace.registry.api.Subject;
import dev.millrace.schema.SchemaType;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The base of the commands that send a schema from a file. */
abstract class SchemaFileCommand extends RegistryCommand {
  private static final Pattern REFERENCE = Pattern.compile("(.+?)(?::(\\d{1,9}))?");

  @Parameters(
      index = "0",
      paramLabel = "SUBJECT",
      description = "Such as TOPIC-value or TOPIC-key.")
  protected String subject = "";

  @Parameters(
      index = "1",
      paramLabel = "FILE",
      description = "The schema, or - for standard input.")
  private String file = "";

  @Option(
      names = "--type",
      paramLabel = "TYPE",
      description = "avro, protobuf or json. Default: by the file's name, .avsc, .proto or .json.")
  private @Nullable SchemaType type;

  @Option(
      names = "--reference",
      paramLabel = "NAME=SUBJECT[:VERSION]",
      description = "A type, file or URL that the schema names, and the subject that has it.")
  private Map<String, String> references = new LinkedHashMap<>();

  protected JsonObject request() {
    SchemaType chosen = type != null ? type : typeByName();
    String text = read(file);
    // As a JSON Schema it would be refused with a reason that misleads, or else accept anything.
    if (type == null && chosen == SchemaType.JSON && looksLikeAvro(text)) {
      throw CommandException.usage(file + " looks like Avro; give --type avro or --type json");
    }
    var all = new JsonArray();
    references.forEach(
        (name, target) -> {
          Matcher parts = REFERENCE.matcher(target);
          if (!parts.matches()) {
            throw CommandException.usage("--reference " + name + " needs a subject");
          }
          int version = parts.group(2) == null ? Subject.LATEST : Integer.parseInt(parts.group(2));
          all.add(about(parts.group(1)).put("name", name).put("version", version));
        });
    return about(subject)
        .put("schemaType", chosen.name())
        .put("schema", text)
        .put("references", all);
  }

  private SchemaType typeByName() {
    return switch (file.substring(file.lastIndexOf('.') + 1).toLowerCase(Locale.ROOT)) {
      case "avsc", "avro" -> SchemaType.AVRO;
      case "proto" -> SchemaType.PROTOBUF;
      case "json" -> SchemaType.JSON;
      default ->
          throw CommandException.usage(
              "Give --type, since " + file + " does not end in .avsc, .proto or .json");
    };
  }

  private static boolean looksLikeAvro(String text) {
    return Pattern.compile("\"type\"\\s*:\\s*\"(record|enum|fixed)\"").matcher(text).find();
  }
}
