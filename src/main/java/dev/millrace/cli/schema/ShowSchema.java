package dev.millrace.cli.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.cli.common.CommandException;
import dev.millrace.kafka.protocol.ApiType;
import io.vertx.core.json.JsonObject;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "show",
    description = "Prints a schema. With --json, also its id, type and references.",
    footerHeading = "%nExamples:%n",
    footer = {
      "  millrace schema show orders-value",
      "  millrace schema show orders-value 2 > order.avsc",
      "  millrace schema show --id 7 --json"
    })
final class ShowSchema extends RegistryCommand {
  @Parameters(index = "0", arity = "0..1", paramLabel = "SUBJECT", description = "Its name.")
  private @Nullable String subject;

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "VERSION",
      description = "Default: the latest.")
  private @Nullable Integer number;

  @Option(names = "--id", paramLabel = "N", description = "A schema's id, in place of a subject.")
  private @Nullable Integer id;

  @Override
  protected void execute() {
    if ((subject == null) == (id == null)) {
      throw CommandException.usage("Give a subject or --id");
    }
    JsonObject found =
        subject == null
            ? call(ApiType.GET_SCHEMA, new JsonObject().put("id", id))
            : version(subject, number);
    if (output.isJson()) {
      output.json(found);
    } else {
      SchemaLines.of(found).forEach(line -> output.terminal().writeLine(line.getBytes(UTF_8)));
    }
  }
}
