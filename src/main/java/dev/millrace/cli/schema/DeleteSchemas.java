package dev.millrace.cli.schema;

import dev.millrace.cli.common.TextFormat;
import io.vertx.core.json.JsonArray;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "delete",
    description =
        "Deletes a subject, or one version. Records still decode, unless it is --permanent.",
    footerHeading = "%nExamples:%n",
    footer = {
      "  millrace schema delete orders-value 2",
      "  millrace schema delete orders-value --permanent"
    })
final class DeleteSchemas extends RegistryCommand {
  @Parameters(index = "0", paramLabel = "SUBJECT", description = "Its name.")
  private String subject = "";

  @Parameters(index = "1", arity = "0..1", paramLabel = "VERSION", description = "Default: all.")
  private @Nullable Integer number;

  @Option(
      names = "--permanent",
      description = "Remove for good what was deleted before. Its records no longer decode.")
  private boolean isPermanent;

  @Override
  protected void execute() {
    JsonArray versions = delete(subject, number, isPermanent).getJsonArray("versions");
    output.done(
        about(subject).put("versions", versions).put("permanent", isPermanent),
        "Deleted %s of %s%s."
            .formatted(
                TextFormat.count(versions.size(), "version"),
                subject,
                isPermanent ? " for good" : ""));
  }
}
