package dev.millrace.cli.schema;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.millrace.cli.common.CommandException;
import dev.millrace.cli.common.TextFormat;
import dev.millrace.client.MillraceException;
import dev.millrace.json.JsonFields;
import dev.millrace.json.JsonValue;
import dev.millrace.kafka.protocol.ApiType;
import dev.millrace.model.BrokerException;
import dev.millrace.registry.api.Mode;
import dev.millrace.registry.api.Subject;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "import",
    description =
        "Stores what export printed, with the same ids and versions. It can be run again.",
    footerHeading = "%nExamples:%n",
    footer = {
      "  millrace schema import schemas.jsonl",
      "  millrace schema export --server old:9092 | millrace schema import"
    })
final class ImportSchemas extends RegistryCommand {
  private record Line(int number, String subject, JsonObject json) {}

  @Parameters(paramLabel = "FILE", arity = "0..1", description = "Default: standard input.")
  private String file = "-";

  /** The subjects that were put in the import mode, as they were before. */
  private final Map<String, JsonObject> opened = new LinkedHashMap<>();

  @Override
  protected void execute() {
    List<Line> lines = readLines();
    List<Line> versions = lines.stream().filter(line -> line.json().containsKey("schema")).toList();
    try {
      versions.forEach(line -> at(line, () -> register(line)));
    } finally {
      opened.forEach(this::restoreMode);
    }
    // A version cannot be deleted before those that refer to it.
    for (Line line : Lists.reverse(versions)) {
      Integer number = line.json().getInteger("version");
      if (line.json().getBoolean("deleted", false)
          && !version(line.subject(), number).containsKey("deleted")) {
        at(line, () -> delete(line.subject(), number, false));
      }
    }
    for (Line line : lines) {
      if (line.json().containsKey("settings")) {
        at(line, () -> configure(line.subject(), line.json().getJsonObject("settings"), false));
      }
    }
    output.done(
        new JsonObject().put("subjects", opened.size()).put("versions", versions.size()),
        "Imported %s of %s."
            .formatted(
                TextFormat.count(versions.size(), "version"),
                TextFormat.count(opened.size(), "subject")));
  }

  private void register(Line line) {
    if (!opened.containsKey(line.subject())) {
      JsonObject before = subject(line.subject(), true);
      if (before.getString(Subject.MODE).startsWith(Mode.READONLY.name())) {
        throw new CommandException(
            "Subject '%s' is read-only; 'millrace schema config' changes that"
                .formatted(line.subject()));
      }
      configure(line.subject(), new JsonObject().put(Subject.MODE, Mode.IMPORT.name()), true);
      opened.put(line.subject(), before);
    }
    if (!isStored(line)) {
      call(ApiType.REGISTER_SCHEMA, line.json());
    }
  }

  /**
   * The registry would refuse a repeat of a version that is deleted, or is not its schema's newest.
   */
  private boolean isStored(Line line) {
    Integer number = line.json().getInteger("version");
    if (objects(requireNonNull(opened.get(line.subject())), "versions").stream()
        .noneMatch(each -> number.equals(each.getInteger("version")))) {
      return false;
    }
    JsonObject stored = version(line.subject(), number);
    return Stream.of("id", "schema", "references", "metadata", "ruleSet")
        .allMatch(name -> Objects.equals(stored.getValue(name), line.json().getValue(name)));
  }

  /** An import that was killed has left the import mode behind, which is not kept. */
  private void restoreMode(String subject, JsonObject before) {
    String mode = before.getJsonObject("settings").getString(Subject.MODE, "");
    configure(
        subject,
        new JsonObject().put(Subject.MODE, mode.equals(Mode.IMPORT.name()) ? "" : mode),
        false);
  }

  /** All are checked before anything is stored. */
  private List<Line> readLines() {
    List<Line> lines = new ArrayList<>();
    int number = 0;
    for (String text : read(file).lines().toList()) {
      number++;
      if (text.isBlank()) {
        continue;
      }
      try {
        JsonFields fields = JsonValue.parse(text.getBytes(UTF_8), "entry").fields();
        if (fields.find("schema").isPresent()) {
          Stream.of("id", "version")
              .forEach(name -> fields.require(name).wholeNumber(1, Integer.MAX_VALUE));
          fields.find("deleted").ifPresent(JsonValue::bool);
        } else {
          fields.require("settings").fields();
        }
        lines.add(new Line(number, fields.require("subject").string(), new JsonObject(text)));
      } catch (BrokerException invalid) {
        throw new CommandException("Line " + number + ": " + invalid.getMessage(), invalid);
      }
    }
    return lines;
  }

  private static void at(Line line, Runnable step) {
    try {
      step.run();
    } catch (MillraceException refusal) {
      throw new CommandException(
          "Line %d, of subject '%s': %s"
              .formatted(line.number(), line.subject(), refusal.getMessage()),
          refusal);
    }
  }
}
