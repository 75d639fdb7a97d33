package dev.millrace.cli.schema;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.cli.common.CommandException;
import dev.millrace.cli.common.Table;
import dev.millrace.registry.api.Mode;
import dev.millrace.registry.api.Subject;
import dev.millrace.schema.Compatibility;
import io.vertx.core.json.JsonObject;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "config",
    description = "Shows or sets a subject's compatibility level and mode, or the global ones.",
    footerHeading = "%nExamples:%n",
    footer = {
      "  millrace schema config",
      "  millrace schema config orders-value --compatibility full_transitive",
      "  millrace schema config --mode readonly"
    })
final class ConfigureSubject extends RegistryCommand {
  @Parameters(
      paramLabel = "SUBJECT",
      arity = "0..1",
      description = "Default: the global settings, which subjects fall back on.")
  private @Nullable String name;

  @Option(
      names = "--compatibility",
      paramLabel = "LEVEL",
      description = "backward, forward or full, each also with _transitive, or none.")
  private @Nullable Compatibility compatibility;

  @Option(
      names = "--mode",
      paramLabel = "MODE",
      description = "readwrite, readonly, readonly_override or import.")
  private @Nullable Mode mode;

  @Option(names = "--reset", description = "Remove the settings that are not given.")
  private boolean resets;

  @Option(names = "--force", description = "Set the import mode though there are schemas.")
  private boolean isForced;

  @Override
  protected void execute() {
    // An unset shell variable must not change every subject.
    if (Subject.GLOBAL.equals(name)) {
      throw CommandException.usage("A subject's name cannot be empty");
    }
    String target = requireNonNullElse(name, Subject.GLOBAL);
    var settings = new JsonObject();
    if (resets) {
      settings.put(Subject.COMPATIBILITY, "").put(Subject.MODE, "").put(Subject.NORMALIZE, "");
    }
    if (compatibility != null) {
      settings.put(Subject.COMPATIBILITY, compatibility.name());
    }
    if (mode != null) {
      settings.put(Subject.MODE, mode.name());
    }
    if (!settings.isEmpty()) {
      configure(target, settings, isForced);
    }
    JsonObject subject = subject(target, false);
    subject.remove("versions");
    var table = new Table("SETTING", "VALUE", "SOURCE");
    for (String setting : List.of(Subject.COMPATIBILITY, Subject.MODE)) {
      boolean isOwn =
          subject.getString(setting).equals(subject.getJsonObject("settings").getString(setting));
      table.row(setting, subject.getString(setting), isOwn ? "set" : "default");
    }
    output.result(subject, table);
  }
}
