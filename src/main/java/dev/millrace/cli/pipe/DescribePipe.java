package dev.millrace.cli.pipe;

import dev.millrace.cli.common.AdminCommand;
import dev.millrace.cli.common.Table;
import io.vertx.core.json.JsonObject;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "describe",
    description = "Shows a pipe's definition, state, lag and last error.",
    footerHeading = "%nExamples:%n",
    footer = "  millrace pipe describe strong")
final class DescribePipe extends AdminCommand {
  @Parameters(paramLabel = "PIPE", description = "Its name.")
  private String name = "";

  @Override
  protected void run(Admin admin) {
    JsonObject pipe = new PipeAdminClient(admin).describe(name);
    String owner = pipe.getString("owner");
    Table summary =
        Table.ofProperties()
            .row("Pipe", name)
            .row("State", pipe.getString("state"))
            .row("Declared", owner == null ? "in the config file" : "by " + owner)
            .row("Group", pipe.getString("group"))
            .row("Lag", pipe.getLong("lag"))
            .row("Delivered", pipe.getLong("delivered"))
            .row("Filtered out", pipe.getLong("filtered"))
            .row("Dead letters", pipe.getLong("deadLetters"))
            .row("Dead letters waiting", pipe.getLong("deadLettersWaiting"))
            .row("Lost to retention", pipe.getLong("lost"))
            .row("Last error", textOf(pipe.getJsonObject("lastError")));
    if (pipe.getBoolean("countsStale")) {
      summary.row("Counts", "may be too low: the node that stores them does not answer");
    }
    JsonObject slot = pipe.getJsonObject("slot");
    if (slot != null) {
      Long lag = slot.getLong("lagBytes");
      summary
          .row("Slot", slot.getString("name"))
          .row("Slot's lag", lag == null ? "the slot is missing or lost" : lag + " bytes")
          .row("Slot seen at", Instant.ofEpochMilli(slot.getLong("time")).toString());
    }
    var fields = new Table("FIELD", "VALUE");
    PipeAdminClient.fieldsOf(pipe).forEach(fields::row);
    List<JsonObject> assigned = PipeAdminClient.objects(pipe.getJsonArray("partitions"));
    var partitions = new Table("PARTITION", "NODE", "OFFSET", "END", "LAG");
    for (JsonObject each : assigned) {
      partitions.row(
          Stream.of("partition", "node", "offset", "end", "lag").map(each::getLong).toArray());
    }
    output.result(
        pipe,
        assigned.isEmpty()
            ? new Table[] {summary, fields}
            : new Table[] {summary, fields, partitions});
  }

  private static @Nullable String textOf(@Nullable JsonObject error) {
    return error == null
        ? null
        : "%s on node %d: %s"
            .formatted(
                Instant.ofEpochMilli(error.getLong("time")),
                error.getInteger("node"),
                error.getString("message"));
  }
}
