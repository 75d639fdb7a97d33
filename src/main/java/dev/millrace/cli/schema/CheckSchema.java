package dev.millrace.cli.schema;

import dev.millrace.cli.common.CommandException;
import dev.millrace.cli.common.TextFormat;
import dev.millrace.kafka.protocol.ApiType;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "check",
    description = "Says whether a subject would take a schema. Exits with 1 if not.",
    footerHeading = "%nExamples:%n",
    footer = {"  millrace schema check orders-value order.avsc"})
final class CheckSchema extends SchemaFileCommand {
  @Option(
      names = "--against",
      paramLabel = "VERSION",
      description = "Compare with only this version.")
  private @Nullable Integer against;

  @Override
  protected void execute() {
    JsonArray problems =
        call(ApiType.CHECK_SCHEMA, request().put("version", against)).getJsonArray("problems");
    if (output.isJson()) {
      output.json(new JsonObject().put("compatible", problems.isEmpty()).put("problems", problems));
    } else {
      problems.forEach(
          problem -> output.terminal().println(TextFormat.escape(String.valueOf(problem))));
    }
    output.terminal().flush();
    if (!problems.isEmpty()) {
      throw new CommandException("The schema is not compatible with " + subject);
    }
    if (!output.isJson()) {
      boolean isNew = objects(subject(subject, false), "versions").isEmpty();
      output
          .terminal()
          .note(
              isNew
                  ? "The schema is valid, and %s has no version to compare it with."
                      .formatted(subject)
                  : "The schema is compatible with %s.".formatted(subject));
    }
  }
}
