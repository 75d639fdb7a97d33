package dev.millrace.cli.schema;

import dev.millrace.kafka.protocol.ApiType;
import io.vertx.core.json.JsonObject;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "register",
    description = "Adds a version to a subject, unless it has the schema already.",
    footerHeading = "%nExamples:%n",
    footer = {
      "  millrace schema register orders-value order.avsc",
      "  millrace schema register orders-value order.proto --reference money.proto=money:2"
    })
final class RegisterSchema extends SchemaFileCommand {
  @Option(
      names = "--normalize",
      description = "Store it in a form in which no order that means nothing counts.")
  private boolean normalizes;

  @Override
  protected void execute() {
    JsonObject stored = call(ApiType.REGISTER_SCHEMA, request().put("normalize", normalizes));
    output.done(
        stored,
        "The schema is version %d of %s, and has the id %d."
            .formatted(stored.getInteger("version"), subject, stored.getInteger("id")));
  }
}
