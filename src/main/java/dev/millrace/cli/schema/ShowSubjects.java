package dev.millrace.cli.schema;

import dev.millrace.cli.common.CommandException;
import dev.millrace.cli.common.Table;
import io.vertx.core.json.JsonObject;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "list",
    aliases = "ls",
    description = "Lists the subjects, or one subject's versions.",
    footerHeading = "%nExamples:%n",
    footer = {"  millrace schema list", "  millrace schema list orders-value --deleted"})
final class ShowSubjects extends RegistryCommand {
  @Parameters(paramLabel = "SUBJECT", arity = "0..1", description = "Default: all.")
  private @Nullable String name;

  @Option(names = "--deleted", description = "Include what is soft-deleted.")
  private boolean withDeleted;

  @Override
  protected void execute() {
    if (name != null) {
      listVersions(name);
      return;
    }
    List<JsonObject> all = subjects(withDeleted);
    var table = new Table("SUBJECT", "VERSIONS", "LATEST", "ID", "COMPATIBILITY", "MODE");
    for (JsonObject subject : all) {
      List<JsonObject> versions = objects(subject, "versions");
      JsonObject latest = versions.get(versions.size() - 1);
      table.row(
          subject.getString("subject"),
          versions.size(),
          latest.getInteger("version"),
          latest.getInteger("id"),
          subject.getString("compatibility"),
          subject.getString("mode"));
    }
    output.result(all, table);
  }

  private void listVersions(String subject) {
    List<JsonObject> versions = objects(subject(subject, withDeleted), "versions");
    if (versions.isEmpty()) {
      throw new CommandException("Subject '" + subject + "' not found");
    }
    var table = new Table("VERSION", "ID", "STATE");
    versions.forEach(
        it ->
            table.row(
                it.getInteger("version"),
                it.getInteger("id"),
                it.getBoolean("deleted") ? "deleted" : "live"));
    output.result(versions, table);
  }
}
