package dev.millrace.cli.pipe;

import dev.millrace.cli.common.AdminCommand;
import dev.millrace.cli.common.Table;
import io.vertx.core.json.JsonObject;
import java.util.List;
import org.apache.kafka.clients.admin.Admin;
import picocli.CommandLine.Command;

@Command(
    name = "list",
    description = "Lists the pipes with their state and lag.",
    footerHeading = "%nExamples:%n",
    footer = "  millrace pipe list --json")
final class ListPipes extends AdminCommand {
  @Override
  protected void run(Admin admin) {
    List<JsonObject> pipes = new PipeAdminClient(admin).list();
    var table = new Table("PIPE", "STATE", "LAG", "FROM", "TO");
    for (JsonObject pipe : pipes) {
      table.row(
          pipe.getString("name"),
          pipe.getString("state"),
          pipe.getLong("lag"),
          pipe.getString("source"),
          pipe.getString("target"));
    }
    output.result(pipes, table);
  }
}
