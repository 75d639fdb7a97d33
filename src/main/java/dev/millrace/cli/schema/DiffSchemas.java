package dev.millrace.cli.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.cli.common.CommandException;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "diff",
    description = "Shows what changed between two versions.",
    footerHeading = "%nExamples:%n",
    footer = {"  millrace schema diff orders-value", "  millrace schema diff orders-value 1 3"})
final class DiffSchemas extends RegistryCommand {
  @Parameters(index = "0", paramLabel = "SUBJECT", description = "Its name.")
  private String subject = "";

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "FROM",
      description = "Default: the version before the latest.")
  private @Nullable Integer from;

  @Parameters(index = "2", arity = "0..1", paramLabel = "TO", description = "Default: the latest.")
  private @Nullable Integer to;

  @Override
  protected void execute() {
    JsonObject after = version(subject, to);
    int last = after.getInteger("version");
    int first = from != null ? from : before(last);
    List<String> lines = SchemaLines.diff(linesOf(version(subject, first)), linesOf(after));
    if (output.isJson()) {
      output.json(about(subject).put("from", first).put("to", last).put("lines", lines));
      return;
    }
    Stream.concat(
            Stream.of(
                "--- %s version %d".formatted(subject, first),
                "+++ %s version %d".formatted(subject, last)),
            lines.stream())
        .forEach(line -> output.terminal().writeLine(line.getBytes(UTF_8)));
  }

  private int before(int number) {
    return objects(subject(subject, false), "versions").stream()
        .mapToInt(each -> each.getInteger("version"))
        .filter(each -> each < number)
        .max()
        .orElseThrow(() -> new CommandException(subject + " has only one version"));
  }

  /** Two versions may differ in nothing but what goes with the text. */
  private static List<String> linesOf(JsonObject version) {
    List<String> lines = new ArrayList<>();
    for (JsonObject each : objects(version, "references")) {
      lines.add(
          "reference %s=%s:%d"
              .formatted(
                  each.getString("name"), each.getString("subject"), each.getInteger("version")));
    }
    Stream.of("metadata", "ruleSet")
        .filter(version::containsKey)
        .forEach(name -> lines.add(name + " " + version.getValue(name)));
    lines.addAll(SchemaLines.of(version));
    return lines;
  }
}
