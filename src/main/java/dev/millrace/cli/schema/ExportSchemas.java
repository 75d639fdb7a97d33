package dev.millrace.cli.schema;

import dev.millrace.cli.common.CommandException;
import dev.millrace.registry.api.Subject;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "export",
    description = "Prints subjects with their settings and versions as JSON lines, for import.",
    footerHeading = "%nExamples:%n",
    footer = {"  millrace schema export > schemas.jsonl", "  millrace schema export orders-value"})
final class ExportSchemas extends RegistryCommand {
  @Parameters(
      paramLabel = "SUBJECT",
      description =
          "These, and the versions that they refer to. Default: all, and the global settings.")
  private List<String> names = new ArrayList<>();

  private final Set<Map.Entry<String, Integer>> printed = new HashSet<>();

  @Override
  protected void execute() {
    List<JsonObject> all =
        names.isEmpty() ? subjects(true) : names.stream().map(this::require).toList();
    if (names.isEmpty()) {
      printSettings(subject(Subject.GLOBAL, false));
    }
    for (JsonObject subject : all) {
      printSettings(subject);
      objects(subject, "versions")
          .forEach(each -> print(subject.getString("subject"), each.getInteger("version")));
    }
  }

  private JsonObject require(String name) {
    JsonObject subject = subject(name, true);
    if (objects(subject, "versions").isEmpty()) {
      throw new CommandException("Subject '" + name + "' not found");
    }
    return subject;
  }

  /** The mode is left out: a registry that is being left is often made read-only first. */
  private void printSettings(JsonObject subject) {
    JsonObject settings = subject.getJsonObject("settings");
    settings.remove(Subject.MODE);
    if (!settings.isEmpty()) {
      output.json(about(subject.getString("subject")).put("settings", settings));
    }
  }

  /** After those that it refers to. */
  private void print(String subject, int number) {
    if (printed.add(Map.entry(subject, number))) {
      JsonObject version = version(subject, number);
      objects(version, "references")
          .forEach(each -> print(each.getString("subject"), each.getInteger("version")));
      output.json(version);
    }
  }
}
